// Runs a host program. Any number of contexts may share one program; each has
// its own registers, arenas and threads, and serves one call at a time.

#ifndef WEFT_RUNTIME_MACHINE_PROGRAM_CONTEXT_H_
#define WEFT_RUNTIME_MACHINE_PROGRAM_CONTEXT_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "runtime/context.h"
#include "runtime/machine/accelerator.h"
#include "runtime/machine/kernel_context.h"
#include "runtime/machine/program.h"

namespace weft {

// Beyond either limit on the calls in progress, a call is an error.
inline constexpr size_t kMaxProgramCallDepth = 20'000;
inline constexpr size_t kMaxProgramRegisters = size_t{1} << 25;

struct LinkedKernels {
  std::vector<KernelFunction> code;  // In the order of `Program::kernels`.
  std::shared_ptr<const void> owner;
  // If set, the kernels run there, and `code` is empty.
  MakeAccelerator accelerator = nullptr;
};

// The context keeps its memory between calls, so a repeated call of a planned
// program allocates only its results.
std::unique_ptr<Context> MakeProgramContext(
    std::shared_ptr<const Program> program, LinkedKernels kernels, int threads);

}  // namespace weft

#endif  // WEFT_RUNTIME_MACHINE_PROGRAM_CONTEXT_H_
