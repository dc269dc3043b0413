// Compiles kernels to object files with LLVM, whose headers stay out of this
// one.

#ifndef WEFT_BACKENDS_LLVM_MACHINE_CODE_H_
#define WEFT_BACKENDS_LLVM_MACHINE_CODE_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "ir/module.h"
#include "runtime/machine/image.h"
#include "target/target.h"

namespace weft {

struct LlvmOptions {
  // One of LLVM's processor names, for any architecture. Empty means the host.
  std::string cpu;
  bool strict_fp = false;
  bool optimize = true;
  // For compiling. The code does not depend on it.
  int threads = 1;
};

// These take every kernel of a verified module and ignore its funcs. The
// kernels have been through FlattenStorage and ConvertToCfg, and each of their
// subscripts is in range or `Checked`. The result has the symbols of `listed`.
absl::StatusOr<MachineCode> GenerateMachineCode(const Module& module,
                                                List<std::string> listed,
                                                const LlvmOptions& options);
absl::StatusOr<std::string> EmitLlvmIr(const Module& module,
                                       const LlvmOptions& options);
absl::StatusOr<std::string> EmitAssembly(const Module& module,
                                         const LlvmOptions& options);

// `cpu` is as in LlvmOptions.
absl::StatusOr<TargetDescription> DescribeCpu(std::string_view cpu);
absl::Status CheckHostRunsCodeFor(std::string_view cpu);
// Differs wherever the code for two processors, or from two LLVMs, may differ.
absl::StatusOr<std::string> FingerprintCpu(std::string_view cpu);

}  // namespace weft

#endif  // WEFT_BACKENDS_LLVM_MACHINE_CODE_H_
