#include "backends/llvm/machine_code.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <vector>

#include "absl/strings/str_join.h"
#include "backends/llvm/code_generator.h"
#include "backends/llvm/cpu.h"
#include "backends/llvm/emit_kernel.h"
#include "llvm-c/Core.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "runtime/status_macros.h"
#include "runtime/system/large_stack.h"
#include "runtime/system/memory_limit.h"

namespace weft {
namespace {

using llvm_backend::CodeGenerator;
using llvm_backend::Cpu;
using llvm_backend::FindCpu;
using llvm_backend::KernelDirectory;

// Each LLVM module has a fixed cost, but small ones share the work out evenly.
constexpr size_t kKernelsPerObject = 4;
constexpr size_t kLeastObjects = 4;

// LLVM recurses along chains of instructions, so its stack grows with the size
// of a function. Only the pages that it touches cost memory, but all count
// against a limit on the address space.
constexpr size_t kBaseStackBytes = size_t{2} << 20;
constexpr size_t kStackBytesPerInstruction = size_t{1} << 10;
constexpr size_t kMostStackBytes = size_t{512} << 20;

// LLVM does not survive an allocation that fails, so it starts only with room
// for a generous estimate of what a function of this size takes.
absl::Status CheckMemoryFor(size_t instructions) {
  constexpr size_t kBaseBytes = size_t{16} << 20;
  constexpr size_t kBytesPerInstruction = size_t{2} << 10;
  return MappableBytes() >= kBaseBytes + (instructions * kBytesPerInstruction)
             ? absl::OkStatus()
             : OutOfMemoryError("compiling the kernels");
}

std::vector<Module::Entry> KernelsOf(const Module& module) {
  std::vector<Module::Entry> kernels;
  for (const Module::Entry& entry : module.entries()) {
    if (entry.function.is_kernel()) kernels.push_back(entry);
  }
  return kernels;
}

enum class Output : uint8_t { kLlvmIr, kAssembly, kObject };

std::string Finish(llvm::Module& module, const CodeGenerator& generator,
                   Output output) {
  generator.Optimize(module);
  if (output != Output::kLlvmIr) {
    return generator.Emit(
        module, output == Output::kObject ? LLVMObjectFile : LLVMAssemblyFile);
  }
  const std::unique_ptr<char, void (*)(char*)> text(
      LLVMPrintModuleToString(llvm::wrap(&module)), LLVMDisposeMessage);
  return text.get();
}

// The caller has `kBaseStackBytes` of stack.
absl::StatusOr<std::string> Translate(List<Module::Entry> kernels,
                                      const KernelDirectory& directory,
                                      const TargetDescription& target,
                                      bool strict_fp,
                                      const CodeGenerator& generator,
                                      Output output) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(output == Output::kObject);
  const std::unique_ptr<llvm::Module> module = generator.NewModule(context);
  for (const Module::Entry& kernel : kernels) {
    WEFT_RETURN_IF_ERROR(
        EmitKernel(kernel, directory, target, strict_fp, *module));
  }
  size_t largest = 0;
  for (const llvm::Function& function : *module)
    largest = std::max<size_t>(largest, function.getInstructionCount());
  const size_t stack_bytes =
      std::min((kBaseStackBytes / 2) + (largest * kStackBytesPerInstruction),
               kMostStackBytes);
  std::string result;
  WEFT_RETURN_IF_ERROR(CallWithStackRoom(stack_bytes, [&] {
    WEFT_RETURN_IF_ERROR(CheckMemoryFor(largest));
    result = Finish(*module, generator, output);
    return absl::OkStatus();
  }));
  return result;
}

absl::StatusOr<std::string> EmitText(const Module& module,
                                     const LlvmOptions& options,
                                     Output output) {
  WEFT_ASSIGN_OR_RETURN(const Cpu cpu, FindCpu(options.cpu));
  absl::StatusOr<std::string> text;
  WEFT_RETURN_IF_ERROR(CallWithStackRoom(kBaseStackBytes, [&] {
    WEFT_RETURN_IF_ERROR(CheckMemoryFor(0));
    text = Translate(KernelsOf(module), KernelDirectory(module),
                     cpu.description, options.strict_fp,
                     CodeGenerator(cpu, options.optimize), output);
    return absl::OkStatus();
  }));
  return text;
}

absl::StatusOr<std::vector<std::string>> CompileObjects(
    List<Module::Entry> kernels, const KernelDirectory& directory,
    const Cpu& cpu, const LlvmOptions& options) {
  const size_t threads = std::max(options.threads, 1);
  const size_t group =
      std::clamp<size_t>(kernels.size() / kLeastObjects, 1, kKernelsPerObject);
  std::vector<absl::StatusOr<std::string>> results(
      (kernels.size() + group - 1) / group);
  std::atomic<size_t> next = 0;
  WEFT_RETURN_IF_ERROR(
      CallOnThreads(std::min(threads, results.size()), kBaseStackBytes, [&] {
        WEFT_RETURN_IF_ERROR(CheckMemoryFor(0));
        const CodeGenerator generator(cpu, options.optimize);
        for (size_t i = next++; i < results.size(); i = next++) {
          results[i] = Translate(kernels.subspan(i * group, group), directory,
                                 cpu.description, options.strict_fp, generator,
                                 Output::kObject);
        }
        return absl::OkStatus();
      }));
  std::vector<std::string> objects;
  for (absl::StatusOr<std::string>& result : results) {
    if (!result.ok()) return result.status();
    objects.push_back(*std::move(result));
  }
  return objects;
}

}  // namespace

absl::StatusOr<MachineCode> GenerateMachineCode(const Module& module,
                                                List<std::string> listed,
                                                const LlvmOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const Cpu cpu, FindCpu(options.cpu));
  const std::vector<Module::Entry> kernels = KernelsOf(module);
  const KernelDirectory directory(module);
  MachineCode code = {.needs = cpu.instructions, .symbols = {}, .objects = {}};
  for (const std::string& name : listed)
    code.symbols.push_back(directory.Get(name).symbol);
  if (kernels.empty()) return code;
  WEFT_ASSIGN_OR_RETURN(code.objects,
                        CompileObjects(kernels, directory, cpu, options));
  return code;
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
  WEFT_ASSIGN_OR_RETURN(const Cpu found, FindCpu(cpu));
  return found.description;
}

absl::Status CheckHostRunsCodeFor(std::string_view cpu) {
  WEFT_ASSIGN_OR_RETURN(const Cpu found, FindCpu(cpu));
  return CheckHostRuns(found.instructions);
}

absl::StatusOr<std::string> FingerprintCpu(std::string_view cpu) {
  WEFT_ASSIGN_OR_RETURN(const Cpu found, FindCpu(cpu));
  unsigned version[3] = {};
  LLVMGetVersion(&version[0], &version[1], &version[2]);
  return absl::StrCat(
      absl::StrJoin(version, "."), " ", found.instructions.architecture, " ",
      found.tuning, " ", absl::StrJoin(found.instructions.extensions, ","), " ",
      found.description.l1_bytes, " ", found.description.l2_bytes);
}

}  // namespace weft
