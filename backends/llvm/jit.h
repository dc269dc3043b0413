// Compiles kernels to native code with LLVM, whose headers stay out of this
// one.

#ifndef WEFT_BACKENDS_LLVM_JIT_H_
#define WEFT_BACKENDS_LLVM_JIT_H_

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "ir/module.h"
#include "runtime/kernel_context.h"
#include "transforms/schedule/target.h"

namespace weft {

struct LlvmOptions {
  // One of LLVM's processor names. Empty means the host.
  std::string cpu;
  bool strict_fp = false;
  bool optimize = true;
  // For compiling.
  int threads = 1;
};

// Owns the code of a module's kernels.
class JitKernels {
 public:
  using Table = absl::flat_hash_map<std::string, KernelFunction>;

  JitKernels(Table kernels, std::shared_ptr<void> code)
      : kernels_(std::move(kernels)), code_(std::move(code)) {}

  // Null if the module had no such kernel.
  KernelFunction Find(std::string_view name) const;

 private:
  Table kernels_;
  std::shared_ptr<void> code_;
};

// These take every kernel of a verified module and ignore its funcs. The
// kernels have been through FlattenStorage and ConvertToCfg, and each of their
// subscripts is in range or `Checked`.
absl::StatusOr<std::shared_ptr<JitKernels>> CompileKernels(
    const Module& module, const LlvmOptions& options);
// Unlike code that is to run, text may be for any processor.
absl::StatusOr<std::string> EmitLlvmIr(const Module& module,
                                       const LlvmOptions& options);
absl::StatusOr<std::string> EmitAssembly(const Module& module,
                                         const LlvmOptions& options);

// `cpu` is as in LlvmOptions.
absl::StatusOr<TargetDescription> DescribeCpu(std::string_view cpu);

}  // namespace weft

#endif  // WEFT_BACKENDS_LLVM_JIT_H_
