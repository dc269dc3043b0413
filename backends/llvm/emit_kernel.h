// Translates kernels at the CFG level to LLVM IR.

#ifndef WEFT_BACKENDS_LLVM_EMIT_KERNEL_H_
#define WEFT_BACKENDS_LLVM_EMIT_KERNEL_H_

#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "ir/module.h"
#include "target/target.h"

namespace llvm {
class Module;
}  // namespace llvm

namespace weft::llvm_backend {

// What the translation of one kernel needs to know about the others.
class KernelDirectory {
 public:
  struct Kernel {
    // Safe for an assembler whatever the kernel's name, and unique.
    std::string symbol;
    bool is_called_by_kernel = false;
  };

  explicit KernelDirectory(const Module& module);
  // The kernel must exist.
  const Kernel& Get(const std::string& name) const { return kernels_.at(name); }

 private:
  absl::flat_hash_map<std::string, Kernel> kernels_;
};

// Defines the kernel in `output`, as a KernelFunction. After an error, `output`
// is unusable.
absl::Status EmitKernel(const Module::Entry& kernel,
                        const KernelDirectory& directory,
                        const TargetDescription& target, bool strict_fp,
                        llvm::Module& output);

}  // namespace weft::llvm_backend

#endif  // WEFT_BACKENDS_LLVM_EMIT_KERNEL_H_
