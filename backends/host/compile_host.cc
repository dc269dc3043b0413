#include "backends/host/compile_host.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/host/program_compiler.h"
#include "runtime/machine/context_pool.h"
#include "runtime/machine/program_context.h"
#include "runtime/status_macros.h"

namespace weft {

absl::StatusOr<std::unique_ptr<Executable>> CompileHost(const Module& module,
                                                        std::string_view entry,
                                                        KernelLibrary kernels,
                                                        int threads) {
  WEFT_ASSIGN_OR_RETURN(Program program, host::CompileProgram(module, entry));
  LinkedKernels linked = {.code = {}, .owner = std::move(kernels.owner)};
  for (const Program::Kernel& kernel : program.kernels) {
    linked.code.push_back(kernels.find(kernel.name));
    if (linked.code.back() == nullptr) {
      return absl::InternalError(
          absl::StrCat("the kernel @", kernel.name, " was not compiled"));
    }
  }
  return MakeContextPool(
      [shared = std::make_shared<const Program>(std::move(program)),
       linked = std::move(linked),
       threads] { return MakeProgramContext(shared, linked, threads); });
}

}  // namespace weft
