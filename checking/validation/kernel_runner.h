// Runs a module kernel by kernel, so that the values between kernels show.

#ifndef WEFT_CHECKING_VALIDATION_KERNEL_RUNNER_H_
#define WEFT_CHECKING_VALIDATION_KERNEL_RUNNER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "driver/compile.h"

namespace weft::validation {

// What `entry` reaches, with kernels in place of ops, as at `-O0`.
absl::StatusOr<Module> LowerPlainly(Module module, std::string_view entry);

// `options` for the code that validation builds, which reports nothing.
CompileOptions QuietOptions(CompileOptions options);

class KernelRunner {
 public:
  enum class Code : uint8_t {
    // Exactly the interpreter's results: a short call is interpreted, and a
    // long one is compiled with no optimising pass and with strict floats.
    kExact,
    // The same, but that every call is compiled.
    kUnoptimised,
    // The module has been through all the passes, and goes to the back end.
    kFinal,
  };

  // `module` calls no ops.
  KernelRunner(Module module, Code code, CompileOptions options);

  const Module& module() const { return module_; }
  // As `Executable::Run`. Kernels are compiled when one is first needed.
  absl::StatusOr<Value> Run(std::string_view kernel, List<Value> args);

 private:
  absl::StatusOr<Value> RunOnDevice(std::string_view kernel, List<Value> args);
  absl::Status CompileKernels();

  Module module_;
  Code code_;
  CompileOptions options_;
  Module compiled_;
  std::optional<KernelLibrary> library_;
  std::map<std::string, std::unique_ptr<Executable>, std::less<>> on_device_;
};

using KernelHook =
    std::function<absl::StatusOr<Value>(std::string_view, List<Value>)>;

// Interprets the funcs of a lowered module, and leaves its kernels to the hook.
absl::StatusOr<Value> RunFuncs(const Module& module, std::string_view entry,
                               List<Value> args, KernelHook run_kernel);

// About how many steps a call takes, from the extents of its loops alone. It
// stops counting once it is past `limit`.
double EstimateSteps(const Module& lowered, std::string_view entry,
                     List<Value> args, double limit);

}  // namespace weft::validation

#endif  // WEFT_CHECKING_VALIDATION_KERNEL_RUNNER_H_
