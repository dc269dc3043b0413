// Loads compiled kernels into this process.

#ifndef WEFT_BACKENDS_LLVM_JIT_H_
#define WEFT_BACKENDS_LLVM_JIT_H_

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "backends/llvm/machine_code.h"
#include "runtime/machine/program_context.h"

namespace weft {

// Fails if the code needs instructions that this machine lacks.
absl::StatusOr<LinkedKernels> LoadMachineCode(const MachineCode& code);

// Owns the code of a module's kernels.
class JitKernels {
 public:
  using Table = absl::flat_hash_map<std::string, KernelFunction>;

  JitKernels(Table kernels, std::shared_ptr<const void> code)
      : kernels_(std::move(kernels)), code_(std::move(code)) {}

  // Null if the module had no such kernel.
  KernelFunction Find(std::string_view name) const;

 private:
  Table kernels_;
  std::shared_ptr<const void> code_;
};

// Generates and loads every kernel.
absl::StatusOr<std::shared_ptr<JitKernels>> CompileKernels(
    const Module& module, const LlvmOptions& options);

}  // namespace weft

#endif  // WEFT_BACKENDS_LLVM_JIT_H_
