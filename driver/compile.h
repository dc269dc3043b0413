// From a verified module to something that runs, or to the text of a stage.

#ifndef WEFT_DRIVER_COMPILE_H_
#define WEFT_DRIVER_COMPILE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "backends/host/compile_host.h"
#include "driver/pipeline.h"
#include "interp/options.h"
#include "ir/module.h"
#include "runtime/value.h"
#include "transforms/pass.h"
#include "transforms/pass_manager.h"

namespace weft {

struct CompileOptions {
  Target target = Target::kCpu;
  // For running, and for compiling.
  int threads = 1;
  // LLVM's name of the processor. Empty for the host.
  std::string cpu;
  bool strict_fp = false;
  bool optimize = true;
  bool elide_constants = false;
  PipelineOptions pipeline;
  std::function<void(Span, std::string_view)> on_remark;
  std::function<void(std::string_view)> on_report = nullptr;
  // For Target::kInterp.
  InterpreterOptions interpreter = {};
};

absl::StatusOr<PassContext> MakePassContext(const CompileOptions& options);

// `entry` names a func or a kernel. Move the module in, so that weights which
// are replaced by packed ones can be freed.
absl::StatusOr<std::unique_ptr<Executable>> Compile(
    Module module, std::string_view entry, const CompileOptions& options);

absl::StatusOr<std::string> EmitStage(Module module, Stage stage,
                                      const CompileOptions& options);

// The steps of `Compile`, for validation.
namespace internal {

// `module` is at the CFG stage.
absl::StatusOr<KernelLibrary> CompileKernelLibrary(
    const Module& module, const CompileOptions& options);
absl::StatusOr<std::unique_ptr<Executable>> Link(const Module& module,
                                                 std::string_view entry,
                                                 const CompileOptions& options);

// With the passes of `-O0`, whatever the options say to LLVM.
absl::StatusOr<std::unique_ptr<Executable>> CompileWithPlainPasses(
    Module module, std::string_view entry, const CompileOptions& options);

// Drops what `entry` does not reach, and lets it be called from outside.
void KeepOnlyEntry(Module& module, std::string_view entry);

}  // namespace internal
}  // namespace weft

#endif  // WEFT_DRIVER_COMPILE_H_
