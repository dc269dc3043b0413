#include "backends/llvm/code_generator.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "backends/llvm/pair_sums.h"
#include "llvm-c/Analysis.h"
#include "llvm-c/Core.h"
#include "llvm-c/Transforms/PassBuilder.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"
#include "runtime/check.h"

namespace weft::llvm_backend {
namespace {

// Weft has already tiled, unrolled and vectorised. What remains is to put small
// buffers in registers, to share and hoist address arithmetic, and to carry a
// stored value to the next iteration.
constexpr char kPipeline[] =
    "function(simplifycfg,sroa,early-cse,instcombine<no-verify-fixpoint>,"
    "loop-mssa(loop-rotate,licm),early-cse,loop-load-elim,simplifycfg)";

// Beyond these sizes, LLVM's passes take far more than linear time.
constexpr size_t kMaxOptimizedInstructions = 50'000;
constexpr size_t kMaxOptimizedBlocks = 4'000;

bool IsHuge(const llvm::Function& function) {
  return function.getInstructionCount() > kMaxOptimizedInstructions ||
         function.size() > kMaxOptimizedBlocks;
}

// Such a function runs once for each kernel, so it is not worth compiling well.
bool OnlyStartsTasks(const llvm::Function& function) {
  if (function.isDeclaration() || function.hasInternalLinkage() ||
      IsHuge(function))
    return false;
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>>
      loops;
  llvm::FindFunctionBackedges(function, loops);
  return loops.empty() &&
         llvm::any_of(
             llvm::instructions(function), [](const llvm::Instruction& each) {
               const auto* call = llvm::dyn_cast<llvm::CallInst>(&each);
               return call != nullptr && call->getCalledOperand()->getName() ==
                                             "weft_parallel_for";
             });
}

void StopOptimizing(llvm::Function& function) {
  function.addFnAttr(llvm::Attribute::OptimizeNone);
  function.addFnAttr(llvm::Attribute::NoInline);
}

}  // namespace

CodeGenerator::CodeGenerator(const Cpu& cpu, bool optimize)
    : triple_(cpu.instructions.architecture + "-unknown-linux-gnu"),
      tuning_(cpu.tuning),
      optimize_(optimize) {
  const char* const base =
      cpu.instructions.architecture == "x86_64" ? "x86-64" : "generic";
  std::string features;
  for (const std::string& extension : cpu.instructions.extensions)
    absl::StrAppend(&features, features.empty() ? "+" : ",+", extension);
  LLVMTargetRef target = nullptr;
  WEFT_CHECK(LLVMGetTargetFromTriple(triple_.c_str(), &target, nullptr) == 0);
  const auto machine = [&](LLVMCodeGenOptLevel level) {
    return LLVMCreateTargetMachine(target, triple_.c_str(), base,
                                   features.c_str(), level, LLVMRelocPIC,
                                   LLVMCodeModelSmall);
  };
  machine_ = machine(optimize ? LLVMCodeGenLevelDefault : LLVMCodeGenLevelNone);
  quick_machine_ = machine(LLVMCodeGenLevelNone);
}

CodeGenerator::~CodeGenerator() {
  LLVMDisposeTargetMachine(machine_);
  LLVMDisposeTargetMachine(quick_machine_);
}

std::unique_ptr<llvm::Module> CodeGenerator::NewModule(
    llvm::LLVMContext& context) const {
  auto module = std::make_unique<llvm::Module>("weft", context);
  LLVMSetTarget(llvm::wrap(module.get()), triple_.c_str());
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine_);
  LLVMSetModuleDataLayout(llvm::wrap(module.get()), layout);
  LLVMDisposeTargetData(layout);
  return module;
}

void CodeGenerator::Optimize(llvm::Module& module) const {
  char* message = nullptr;
  WEFT_CHECK(LLVMVerifyModule(llvm::wrap(&module), LLVMReturnStatusAction,
                              &message) == 0,
             message);
  LLVMDisposeMessage(message);
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) function.addFnAttr("tune-cpu", tuning_);
  }
  if (!optimize_) return;

  for (llvm::Function& function : module) {
    if (IsHuge(function)) StopOptimizing(function);
  }
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef error =
      LLVMRunPasses(llvm::wrap(&module), kPipeline, machine_, options);
  LLVMDisposePassBuilderOptions(options);
  WEFT_CHECK(error == nullptr, LLVMGetErrorMessage(error));
  for (llvm::Function& function : module) {
    MergePairSums(function);
    if (OnlyStartsTasks(function)) StopOptimizing(function);
  }
}

std::string CodeGenerator::Emit(llvm::Module& module,
                                LLVMCodeGenFileType type) const {
  // The register allocator is chosen by the machine, and not by a function.
  const bool is_huge =
      std::ranges::any_of(module, [](const llvm::Function& function) {
        return function.hasOptNone() && !OnlyStartsTasks(function);
      });
  // The C interface does not let a pass be left out. Its handle is the machine.
  auto& machine = *reinterpret_cast<llvm::TargetMachine*>(
      is_huge ? quick_machine_ : machine_);
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  llvm::TargetPassConfig* const config = machine.createPassConfig(passes);
  auto* const module_info = new llvm::MachineModuleInfoWrapperPass(&machine);
  passes.add(config);
  passes.add(module_info);
  config->setDisableVerify(true);
  // Schedules interleave independent chains of operations on purpose. To save
  // registers, LLVM's scheduler would put them one after another again.
  config->disablePass(&llvm::MachineSchedulerID);
  config->disablePass(&llvm::PostRASchedulerID);
  WEFT_CHECK(!config->addISelPasses());
  config->addMachinePasses();
  config->setInitialized();
  WEFT_CHECK(!machine.addAsmPrinter(passes, stream, /*DwoOut=*/nullptr,
                                    type == LLVMObjectFile
                                        ? llvm::CodeGenFileType::ObjectFile
                                        : llvm::CodeGenFileType::AssemblyFile,
                                    module_info->getMMI().getContext()));
  passes.add(llvm::createFreeMachineFunctionPass());
  passes.run(module);
  return std::string(bytes);
}

}  // namespace weft::llvm_backend
