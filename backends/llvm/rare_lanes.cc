#include "backends/llvm/rare_lanes.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "llvm/IR/Module.h"

namespace weft::llvm_backend {

llvm::Value* WithRareLanes(llvm::IRBuilderBase& caller, std::string_view name,
                           Operands operands, EmitApproximately approximately,
                           EmitExactly exactly) {
  llvm::Module& module = *caller.GetInsertBlock()->getModule();
  llvm::Type* type = operands[0]->getType();
  const std::string symbol = absl::StrCat(
      std::string(name), ".", type->getPrimitiveSizeInBits().getFixedValue());
  llvm::Function* function = module.getFunction(symbol);
  if (function != nullptr) return caller.CreateCall(function, operands);
  function = llvm::Function::Create(
      llvm::FunctionType::get(
          type, llvm::SmallVector<llvm::Type*>(operands.size(), type), false),
      llvm::Function::InternalLinkage, symbol, module);
  function->setAttributes(llvm::AttributeList().addFnAttributes(
      module.getContext(),
      {module.getContext(),
       caller.GetInsertBlock()->getParent()->getAttributes().getFnAttrs()}));
  function->setDoesNotAccessMemory();
  function->setWillReturn();
  const auto block = [&] {
    return llvm::BasicBlock::Create(module.getContext(), "", function);
  };
  llvm::IRBuilder<> b(block());
  llvm::SmallVector<llvm::Value*> own;
  for (llvm::Argument& argument : function->args())
    own.push_back(b.CreateFreeze(&argument));
  const auto [value, is_rare] = approximately(b, own);
  llvm::BasicBlock* rare = block();
  llvm::BasicBlock* usual = block();
  b.CreateCondBr(type->isVectorTy() ? b.CreateOrReduce(is_rare) : is_rare, rare,
                 usual);
  b.SetInsertPoint(usual);
  b.CreateRet(value);
  b.SetInsertPoint(rare);
  // A lane's result must not depend on its neighbours.
  b.CreateRet(b.CreateSelect(is_rare, exactly(b, own), value));
  return caller.CreateCall(function, operands);
}

}  // namespace weft::llvm_backend
