#include "backends/llvm/jit.h"

#include <vector>

#include "backends/llvm/cpu.h"
#include "backends/llvm/runtime_calls.h"
#include "llvm-c/Core.h"
#include "llvm-c/LLJIT.h"
#include "runtime/status_macros.h"
#include "runtime/system/large_stack.h"
#include "runtime/system/memory_limit.h"

namespace weft {
namespace {

constexpr size_t kLinkerStackBytes = size_t{1} << 20;
constexpr size_t kStackBytesPerObject = size_t{32} << 10;
// What loading takes beside a few copies of the objects.
constexpr size_t kLinkerHeapBytes = size_t{4} << 20;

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
  // LLVM does not survive an allocation that fails.
  size_t heap_bytes = kLinkerHeapBytes;
  for (const std::string& object : code.objects)
    heap_bytes += 4 * object.size();
  if (MappableBytes() < heap_bytes)
    return OutOfMemoryError("loading the kernels");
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
  const size_t stack_bytes =
      kLinkerStackBytes + (code.objects.size() * kStackBytesPerObject);
  WEFT_RETURN_IF_ERROR(CallWithStackRoom(stack_bytes, [&] {
    for (const std::string& symbol : code.symbols) {
      LLVMOrcExecutorAddress address = 0;
      WEFT_RETURN_IF_ERROR(
          ToStatus(LLVMOrcLLJITLookup(jit, &address, symbol.c_str())));
      kernels.code.push_back(reinterpret_cast<KernelFunction>(address));
    }
    return absl::OkStatus();
  }));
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
