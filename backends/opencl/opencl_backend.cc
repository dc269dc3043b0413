#include "backends/opencl/opencl_backend.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "backends/opencl/descriptions.h"
#include "backends/opencl/emit.h"
#include "ir/walk.h"
#include "runtime/opencl/build.h"
#include "runtime/opencl/built_code.h"
#include "runtime/opencl/launcher.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

// More would leave a GPU's compute unit room for too few groups at a time.
constexpr GroupLimits kMostUseful = {.items = 256,
                                     .local_bytes = int64_t{32} << 10};

// A driver is slow to make a context, so all models share one.
absl::StatusOr<opencl::Device> WithSharedContext(opencl::Device device) {
  static std::mutex mutex;
  static auto& contexts = *new std::map<void*, std::shared_ptr<void>>;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<void>& context = contexts[device.id];
  if (context == nullptr) {
    WEFT_ASSIGN_OR_RETURN(device, opencl::Opened(device));
    context = device.context;
  }
  device.context = context;
  return device;
}

// The kernels that a func calls, or that nothing does.
std::vector<std::string> OutermostKernels(const Module& module) {
  absl::flat_hash_set<std::string> called_by_kernels;
  absl::flat_hash_set<std::string> called_by_funcs;
  for (const auto& [name, function] : module.entries()) {
    auto& called = function.is_kernel() ? called_by_kernels : called_by_funcs;
    Walk<Sharing::kDag>(
        function, [&](const Global& callee) { called.insert(callee.name()); });
  }
  std::vector<std::string> kernels;
  for (const auto& [name, function] : module.entries()) {
    if (function.is_kernel() &&
        (called_by_funcs.contains(name) || !called_by_kernels.contains(name)))
      kernels.push_back(name);
  }
  return kernels;
}

class OpenClBackend final : public Backend {
 public:
  OpenClBackend(OpenClOptions options, bool strict_fp, std::string cache_folder,
                std::shared_ptr<const Backend> host)
      : options_(std::move(options)),
        strict_fp_(strict_fp),
        cache_folder_(std::move(cache_folder)),
        host_(std::move(host)) {}

  // A device that is a CPU has the host's caches, and vectors of its own.
  absl::StatusOr<TargetDescription> Describe() const override {
    WEFT_ASSIGN_OR_RETURN(TargetDescription target, host_->Describe());
    WEFT_ASSIGN_OR_RETURN(const opencl::Device device, Device());
    target.vector_bytes =
        std::min(target.vector_bytes, std::max(device.vector_bytes, 16));
    target.has_scratch_memory = false;
    target.features.clear();
    return target;
  }

  absl::StatusOr<std::optional<GroupLimits>> Groups() const override {
    WEFT_ASSIGN_OR_RETURN(const opencl::Device device, Device());
    if (device.is_cpu && !options_.forces_gpu_schedule)
      return std::optional(GroupLimits());
    // A driver may take some local memory for itself.
    return std::optional(
        GroupLimits{std::min(device.max_items, most_items_),
                    std::min(device.local_bytes - (device.local_bytes / 32),
                             kMostUseful.local_bytes)});
  }

  absl::StatusOr<std::string> Fingerprint() const override {
    WEFT_ASSIGN_OR_RETURN(const std::string host, host_->Fingerprint());
    WEFT_ASSIGN_OR_RETURN(const opencl::Device device, Device());
    return absl::StrCat(host, device.platform, "\n", device.driver, "\n",
                        opencl::DescriptionOf(device),
                        options_.forces_gpu_schedule);
  }

  bool HasStage(Stage stage) const override { return stage == Stage::kOpenCl; }

  absl::StatusOr<std::string> Print(const Module& module,
                                    Stage /*stage*/) const override {
    WEFT_ASSIGN_OR_RETURN(opencl::DeviceCode code,
                          Emit(module, OutermostKernels(module)));
    return std::move(code.source);
  }

  absl::Status Generate(const Module& module, Image& image) const override {
    WEFT_ASSIGN_OR_RETURN(image.device_code,
                          Emit(module, KernelNamesOf(image.program)));
    // Only the runtime runs on the processor, so the host compiles no kernel.
    Image runtime;
    WEFT_RETURN_IF_ERROR(host_->Generate(Module(), runtime));
    image.machine_code = std::move(runtime.machine_code);
    return absl::OkStatus();
  }

  absl::StatusOr<LinkedKernels> Load(const Image& image) const override {
    WEFT_ASSIGN_OR_RETURN(const opencl::Device device, DeviceToRunOn());
    WEFT_ASSIGN_OR_RETURN(opencl::BuiltCode built, Build(device, image));
    WEFT_ASSIGN_OR_RETURN(
        MakeAccelerator accelerator,
        opencl::Load(device, std::move(built), image.program.constants));
    return LinkedKernels{{}, nullptr, std::move(accelerator)};
  }

  // Work-items that take turns always fit, but a schedule for smaller groups
  // keeps its tiles in registers.
  absl::StatusOr<bool> Tighten(const Image& image) override {
    if (opencl::IsDescription(options_.device)) return false;
    WEFT_ASSIGN_OR_RETURN(const opencl::Device device, DeviceToRunOn());
    WEFT_ASSIGN_OR_RETURN(const std::optional<GroupLimits> groups, Groups());
    absl::StatusOr<opencl::BuiltCode> built = Build(device, image);
    if (opencl::LacksLocalMemory(built.status()) && most_local_bytes_ > 0) {
      most_local_bytes_ = std::min(most_local_bytes_, device.local_bytes) / 2;
      return true;
    }
    WEFT_RETURN_IF_ERROR(built.status());
    if (built->most_items < groups.value_or(GroupLimits()).items) {
      most_items_ = built->most_items;
      return true;
    }
    tried_ = *std::move(built);
    return false;
  }

 private:
  absl::StatusOr<opencl::Device> Device() const {
    WEFT_ASSIGN_OR_RETURN(opencl::Device device,
                          opencl::DeviceToCompileFor(options_.device));
    device.max_items = std::min(device.max_items, options_.most_items);
    device.local_bytes = std::min(device.local_bytes, most_local_bytes_);
    return device;
  }

  absl::StatusOr<opencl::Device> DeviceToRunOn() const {
    WEFT_ASSIGN_OR_RETURN(
        const opencl::Device device,
        opencl::FindDevice(opencl::ChoiceToRunOn(options_.device)));
    return WithSharedContext(device);
  }

  absl::StatusOr<opencl::BuiltCode> Build(const opencl::Device& device,
                                          const Image& image) const {
    if (tried_ && tried_->code.source == image.device_code->source)
      return *tried_;
    return opencl::BuildCode(
        device, *image.device_code,
        cache_folder_.empty() ? "" : cache_folder_ + "/opencl");
  }

  absl::StatusOr<opencl::DeviceCode> Emit(const Module& module,
                                          List<std::string> kernels) const {
    WEFT_ASSIGN_OR_RETURN(const opencl::Device device, Device());
    return opencl::Emit(module, kernels, device, strict_fp_);
  }

  OpenClOptions options_;
  bool strict_fp_;
  std::string cache_folder_;
  std::shared_ptr<const Backend> host_;
  // What `Tighten` has learned, and the last code that it accepted.
  int64_t most_items_ = kMostUseful.items;
  int64_t most_local_bytes_ = INT64_MAX;
  std::optional<opencl::BuiltCode> tried_;
};

}  // namespace

std::unique_ptr<Backend> MakeOpenClBackend(
    OpenClOptions options, bool strict_fp, std::string cache_folder,
    std::shared_ptr<const Backend> host) {
  return std::make_unique<OpenClBackend>(
      std::move(options), strict_fp, std::move(cache_folder), std::move(host));
}

}  // namespace weft
