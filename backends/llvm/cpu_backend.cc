#include "backends/llvm/cpu_backend.h"

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "backends/llvm/jit.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(LlvmOptions options) : options_(std::move(options)) {}

  absl::StatusOr<TargetDescription> Describe() const override {
    return DescribeCpu(options_.cpu);
  }

  absl::StatusOr<std::optional<GroupLimits>> Groups() const override {
    return std::optional<GroupLimits>();
  }

  absl::StatusOr<std::string> Fingerprint() const override {
    return FingerprintCpu(options_.cpu);
  }

  bool HasStage(Stage stage) const override { return stage != Stage::kOpenCl; }

  absl::StatusOr<std::string> Print(const Module& module,
                                    Stage stage) const override {
    return stage == Stage::kLlvm ? EmitLlvmIr(module, options_)
                                 : EmitAssembly(module, options_);
  }

  absl::Status Generate(const Module& module, Image& image) const override {
    WEFT_ASSIGN_OR_RETURN(
        image.machine_code,
        GenerateMachineCode(module, KernelNamesOf(image.program), options_));
    return absl::OkStatus();
  }

  absl::StatusOr<LinkedKernels> Load(const Image& image) const override {
    return LoadMachineCode(image.machine_code);
  }

  absl::StatusOr<bool> Tighten(const Image& /*image*/) override {
    return false;
  }

 private:
  LlvmOptions options_;
};

}  // namespace

std::unique_ptr<Backend> MakeCpuBackend(LlvmOptions options) {
  return std::make_unique<CpuBackend>(std::move(options));
}

}  // namespace weft
