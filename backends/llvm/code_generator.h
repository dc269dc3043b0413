// Takes LLVM modules through a short pipeline, to machine code.

#ifndef WEFT_BACKENDS_LLVM_CODE_GENERATOR_H_
#define WEFT_BACKENDS_LLVM_CODE_GENERATOR_H_

#include <memory>
#include <string>

#include "backends/llvm/cpu.h"
#include "llvm-c/TargetMachine.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace weft::llvm_backend {

// For one thread at a time. Where it can, it uses LLVM's C interface, whose
// headers compile in a fraction of the time.
class CodeGenerator {
 public:
  CodeGenerator(const Cpu& cpu, bool optimize);
  CodeGenerator(const CodeGenerator&) = delete;
  CodeGenerator& operator=(const CodeGenerator&) = delete;
  ~CodeGenerator();

  std::unique_ptr<llvm::Module> NewModule(llvm::LLVMContext& context) const;
  void Optimize(llvm::Module& module) const;
  // The bytes of an object file, or assembly text.
  std::string Emit(llvm::Module& module, LLVMCodeGenFileType type) const;

 private:
  std::string triple_;
  std::string tuning_;
  bool optimize_;
  LLVMTargetMachineRef machine_;
  LLVMTargetMachineRef quick_machine_;
};

}  // namespace weft::llvm_backend

#endif  // WEFT_BACKENDS_LLVM_CODE_GENERATOR_H_
