#include "backends/llvm/jit.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "backends/llvm/code_generator.h"
#include "backends/llvm/cpu.h"
#include "backends/llvm/emit_kernel.h"
#include "backends/llvm/runtime_calls.h"
#include "llvm-c/Core.h"
#include "llvm-c/LLJIT.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

using llvm_backend::CodeGenerator;
using llvm_backend::CodeUse;
using llvm_backend::Cpu;
using llvm_backend::FindCpu;
using llvm_backend::KernelDirectory;

// Each LLVM module has a fixed cost, but small ones share the work out evenly.
constexpr size_t kKernelsPerObject = 4;

// LLVM recurses over its IR. This covers the largest kernel that is accepted,
// and costs only the pages that are touched.
constexpr size_t kCompilerStackBytes = size_t{512} << 20;

// Calls `work` on at least one and at most `count` new threads, and waits.
absl::Status RunOnLargeStacks(size_t count, std::function<void()> work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kCompilerStackBytes);
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  std::vector<pthread_t> threads;
  pthread_t thread;
  while (threads.size() < count &&
         pthread_create(&thread, &attributes, run, &work) == 0) {
    threads.push_back(thread);
  }
  pthread_attr_destroy(&attributes);
  for (const pthread_t started : threads) pthread_join(started, nullptr);
  return threads.empty() ? absl::ResourceExhaustedError(
                               "cannot start a thread to compile on")
                         : absl::OkStatus();
}

std::vector<Module::Entry> KernelsOf(const Module& module) {
  std::vector<Module::Entry> kernels;
  for (const Module::Entry& entry : module.entries()) {
    if (entry.function.is_kernel()) kernels.push_back(entry);
  }
  return kernels;
}

enum class Output : uint8_t { kLlvmIr, kAssembly, kObject };

absl::StatusOr<std::string> Translate(List<Module::Entry> kernels,
                                      const KernelDirectory& directory,
                                      bool strict_fp,
                                      const CodeGenerator& generator,
                                      Output output) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(output == Output::kObject);
  const std::unique_ptr<llvm::Module> module = generator.NewModule(context);
  for (const Module::Entry& kernel : kernels) {
    WEFT_RETURN_IF_ERROR(EmitKernel(kernel, directory, strict_fp, *module));
  }
  generator.Optimize(*module);
  if (output != Output::kLlvmIr) {
    return generator.Emit(
        *module, output == Output::kObject ? LLVMObjectFile : LLVMAssemblyFile);
  }
  const std::unique_ptr<char, void (*)(char*)> text(
      LLVMPrintModuleToString(llvm::wrap(module.get())), LLVMDisposeMessage);
  return std::string(text.get());
}

absl::StatusOr<std::string> EmitText(const Module& module,
                                     const LlvmOptions& options,
                                     Output output) {
  WEFT_ASSIGN_OR_RETURN(const Cpu cpu, FindCpu(options.cpu, CodeUse::kInspect));
  absl::StatusOr<std::string> text;
  WEFT_RETURN_IF_ERROR(RunOnLargeStacks(1, [&] {
    text =
        Translate(KernelsOf(module), KernelDirectory(module), options.strict_fp,
                  CodeGenerator(cpu, options.optimize), output);
  }));
  return text;
}

absl::StatusOr<std::vector<std::string>> CompileObjects(
    List<Module::Entry> kernels, const KernelDirectory& directory,
    const Cpu& cpu, const LlvmOptions& options) {
  const size_t threads = std::max(options.threads, 1);
  const size_t group =
      std::clamp<size_t>(kernels.size() / threads, 1, kKernelsPerObject);
  std::vector<absl::StatusOr<std::string>> results(
      (kernels.size() + group - 1) / group);
  std::atomic<size_t> next = 0;
  WEFT_RETURN_IF_ERROR(RunOnLargeStacks(std::min(threads, results.size()), [&] {
    const CodeGenerator generator(cpu, options.optimize);
    for (size_t i = next++; i < results.size(); i = next++) {
      results[i] = Translate(kernels.subspan(i * group, group), directory,
                             options.strict_fp, generator, Output::kObject);
    }
  }));
  std::vector<std::string> objects;
  for (absl::StatusOr<std::string>& result : results) {
    if (!result.ok()) return result.status();
    objects.push_back(*std::move(result));
  }
  return objects;
}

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

absl::StatusOr<std::shared_ptr<JitKernels>> CompileKernels(
    const Module& module, const LlvmOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const Cpu cpu, FindCpu(options.cpu, CodeUse::kRun));
  const std::vector<Module::Entry> kernels = KernelsOf(module);
  JitKernels::Table table;
  if (kernels.empty()) return std::make_shared<JitKernels>(table, nullptr);
  const KernelDirectory directory(module);
  WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> objects,
                        CompileObjects(kernels, directory, cpu, options));

  LLVMOrcLLJITRef jit = nullptr;
  WEFT_RETURN_IF_ERROR(ToStatus(LLVMOrcCreateLLJIT(&jit, nullptr)));
  std::shared_ptr<void> code(jit, [](LLVMOrcLLJITRef unused) {
    ToStatus(LLVMOrcDisposeLLJIT(unused)).IgnoreError();
  });
  WEFT_RETURN_IF_ERROR(DefineRuntimeCalls(jit));
  for (const std::string& object : objects) {
    WEFT_RETURN_IF_ERROR(ToStatus(LLVMOrcLLJITAddObjectFile(
        jit, LLVMOrcLLJITGetMainJITDylib(jit),
        LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(),
                                                  "kernels"))));
  }
  // The linker recurses along calls from one object to another.
  absl::Status linked;
  WEFT_RETURN_IF_ERROR(RunOnLargeStacks(1, [&] {
    for (const Module::Entry& kernel : kernels) {
      LLVMOrcExecutorAddress address = 0;
      linked = ToStatus(LLVMOrcLLJITLookup(
          jit, &address, directory.Get(kernel.name).symbol.c_str()));
      if (!linked.ok()) return;
      table[kernel.name] = reinterpret_cast<KernelFunction>(address);
    }
  }));
  WEFT_RETURN_IF_ERROR(linked);
  return std::make_shared<JitKernels>(std::move(table), std::move(code));
}

absl::StatusOr<std::string> EmitLlvmIr(const Module& module,
                                       const LlvmOptions& options) {
  return EmitText(module, options, Output::kLlvmIr);
}

absl::StatusOr<std::string> EmitAssembly(const Module& module,
                                         const LlvmOptions& options) {
  return EmitText(module, options, Output::kAssembly);
}

absl::StatusOr<TargetDescription> DescribeCpu(std::string_view cpu) {
  WEFT_ASSIGN_OR_RETURN(const Cpu found, FindCpu(cpu, CodeUse::kInspect));
  return found.description;
}

}  // namespace weft
