#include "backends/llvm/jit.h"

#include <vector>

#include "backends/llvm/cpu.h"
#include "backends/llvm/runtime_calls.h"
#include "llvm-c/Core.h"
#include "llvm-c/LLJIT.h"
#include "runtime/large_stack.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

absl::Status ToStatus(LLVMErrorRef error) {
  if (error == nullptr) return absl::OkStatus();
  const std::unique_ptr<char, void (*)(char*)> message(
      LLVMGetErrorMessage(error), LLVMDisposeErrorMessage);
  return absl::InternalError(
      absl::StrCat("cannot load the compiled kernels: ", message.get()));
}

absl::Status DefineRuntimeCalls(LLVMOrcLLJITRef jit) {
  std::vector<LLVMOrcCSymbolMapPair> symbols;
  for (const auto& [name, address] : llvm_backend::RuntimeCalls()) {
    symbols.push_back({LLVMOrcLLJITMangleAndIntern(jit, name),
                       {reinterpret_cast<LLVMOrcExecutorAddress>(address),
                        {LLVMJITSymbolGenericFlagsCallable, 0}}});
  }
  return ToStatus(LLVMOrcJITDylibDefine(
      LLVMOrcLLJITGetMainJITDylib(jit),
      LLVMOrcAbsoluteSymbols(symbols.data(), symbols.size())));
}

}  // namespace

KernelFunction JitKernels::Find(std::string_view name) const {
  const auto entry = kernels_.find(std::string(name));
  return entry != kernels_.end() ? entry->second : nullptr;
}

absl::StatusOr<LinkedKernels> LoadMachineCode(const MachineCode& code) {
  WEFT_RETURN_IF_ERROR(CheckHostRuns(code.needs));
  LinkedKernels kernels;
  if (code.objects.empty()) return kernels;
  llvm_backend::InitializeTargets();
  LLVMOrcLLJITRef jit = nullptr;
  WEFT_RETURN_IF_ERROR(ToStatus(LLVMOrcCreateLLJIT(&jit, nullptr)));
  kernels.owner = std::shared_ptr<void>(jit, [](LLVMOrcLLJITRef unused) {
    ToStatus(LLVMOrcDisposeLLJIT(unused)).IgnoreError();
  });
  WEFT_RETURN_IF_ERROR(DefineRuntimeCalls(jit));
  for (const std::string& object : code.objects) {
    WEFT_RETURN_IF_ERROR(ToStatus(LLVMOrcLLJITAddObjectFile(
        jit, LLVMOrcLLJITGetMainJITDylib(jit),
        LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(),
                                                  "kernels"))));
  }
  // The linker recurses along calls from one object to another.
  absl::Status linked;
  WEFT_RETURN_IF_ERROR(RunOnLargeStacks(1, [&] {
    for (const std::string& symbol : code.symbols) {
      LLVMOrcExecutorAddress address = 0;
      linked = ToStatus(LLVMOrcLLJITLookup(jit, &address, symbol.c_str()));
      if (!linked.ok()) return;
      kernels.code.push_back(reinterpret_cast<KernelFunction>(address));
    }
  }));
  WEFT_RETURN_IF_ERROR(linked);
  return kernels;
}

absl::StatusOr<std::shared_ptr<JitKernels>> CompileKernels(
    const Module& module, const LlvmOptions& options) {
  std::vector<std::string> names;
  for (const auto& [name, function] : module.entries()) {
    if (function.is_kernel()) names.push_back(name);
  }
  WEFT_ASSIGN_OR_RETURN(const MachineCode code,
                        GenerateMachineCode(module, names, options));
  WEFT_ASSIGN_OR_RETURN(LinkedKernels loaded, LoadMachineCode(code));
  JitKernels::Table table;
  for (size_t i = 0; i < names.size(); ++i) table[names[i]] = loaded.code[i];
  return std::make_shared<JitKernels>(std::move(table),
                                      std::move(loaded.owner));
}

}  // namespace weft
