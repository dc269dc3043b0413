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
#include "driver/options.h"
#include "driver/pipeline.h"
#include "interp/options.h"
#include "ir/module.h"
#include "runtime/machine/image.h"
#include "runtime/value.h"
#include "transforms/pass.h"
#include "transforms/pass_manager.h"

namespace weft {

// The passes that take a module to `stage` under these options.
absl::StatusOr<std::string> PassesTo(Stage stage,
                                     const CompileOptions& options);

// Reads a list of passes, in which `default` is that of these options.
absl::StatusOr<Pipeline> ParsePipeline(std::string_view text,
                                       const CompileOptions& options);

absl::StatusOr<PassContext> MakePassContext(const CompileOptions& options);

// `entry` names a func or a kernel. Move the module in, so that weights which
// are replaced by packed ones can be freed.
absl::StatusOr<std::unique_ptr<Executable>> Compile(
    Module module, std::string_view entry, const CompileOptions& options);

absl::StatusOr<std::string> EmitStage(Module module, Stage stage,
                                      const CompileOptions& options);

// The steps of `Compile`, for validation, models and libraries.
namespace internal {

// Gives the weights and the 16-bit floats the meaning that they have on the
// other targets.
absl::Status PrepareToInterpret(Module& module, std::string_view entry,
                                const CompileOptions& options);

// For the targets that compile. An image may be for another machine.
absl::StatusOr<Image> CompileToImage(Module module, std::string_view entry,
                                     const CompileOptions& options);
absl::StatusOr<Model> LoadImage(Image image, const CompileOptions& options);
absl::StatusOr<Model> CompileAndLoad(Module module, std::string_view entry,
                                     const CompileOptions& options);

// `module` has been through all the passes.
absl::StatusOr<KernelLibrary> CompileKernelLibrary(
    const Module& module, const CompileOptions& options);
absl::StatusOr<std::unique_ptr<Context>> Link(const Module& module,
                                              std::string_view entry,
                                              const CompileOptions& options);

// With the passes of `-O0`, whatever the options say to LLVM.
absl::StatusOr<std::unique_ptr<Context>> CompileWithPlainPasses(
    Module module, std::string_view entry, const CompileOptions& options);

// Drops what `entry` does not reach, and lets it be called from outside.
void KeepOnlyEntry(Module& module, std::string_view entry);

}  // namespace internal
}  // namespace weft

#endif  // WEFT_DRIVER_COMPILE_H_
