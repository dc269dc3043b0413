// Compiles the funcs that an entry can reach to the routines of a host program.

#ifndef WEFT_BACKENDS_HOST_PROGRAM_COMPILER_H_
#define WEFT_BACKENDS_HOST_PROGRAM_COMPILER_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "ir/module.h"
#include "runtime/machine/program.h"

namespace weft::host {

// The program names the kernels that it calls, and holds none of their code.
absl::StatusOr<Program> CompileProgram(const Module& module,
                                       std::string_view entry);

}  // namespace weft::host

#endif  // WEFT_BACKENDS_HOST_PROGRAM_COMPILER_H_
