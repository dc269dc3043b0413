// Compiles a module's funcs to a host program (runtime/machine/program.h),
// which calls kernels that a back end has compiled.

#ifndef WEFT_BACKENDS_HOST_COMPILE_HOST_H_
#define WEFT_BACKENDS_HOST_COMPILE_HOST_H_

#include <functional>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "ir/module.h"
#include "runtime/machine/kernel_context.h"
#include "runtime/value.h"

namespace weft {

struct KernelLibrary {
  // The code of the kernel of that name. Called only while compiling.
  std::function<KernelFunction(std::string_view)> find;
  // Keeps that code alive.
  std::shared_ptr<const void> owner;
};

// Compiles what is reachable from `entry`, a func or a kernel. The module is
// verified, and calls no ops but intrinsics. Only the signatures of its kernels
// are read, and they must be as the funcs see them, not yet flattened. The
// result shares the constants that it uses, and keeps nothing else of `module`.
// Several threads may run it at once; each then has its own arenas and workers.
absl::StatusOr<std::unique_ptr<Executable>> CompileHost(const Module& module,
                                                        std::string_view entry,
                                                        KernelLibrary kernels,
                                                        int threads);

}  // namespace weft

#endif  // WEFT_BACKENDS_HOST_COMPILE_HOST_H_
