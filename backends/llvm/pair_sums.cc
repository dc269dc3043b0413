#include "backends/llvm/pair_sums.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Transforms/Utils/Local.h"
#include "target/instructions.h"

namespace weft::llvm_backend {
namespace {

// The call that `value` is, if it is of an instruction that saturates, or of
// one that does not.
llvm::CallInst* AsDot(llvm::Value* value, bool saturates) {
  auto* const call = llvm::dyn_cast<llvm::CallInst>(value);
  if (call == nullptr || call->getCalledFunction() == nullptr ||
      call->arg_size() != 2)
    return nullptr;
  const std::string_view name = call->getCalledFunction()->getName();
  const auto fits = [&](const DotInstruction& dot) {
    return dot.llvm_intrinsic == name && dot.saturates == saturates;
  };
  return std::ranges::any_of(AllDotInstructions(), fits) ? call : nullptr;
}

class Merger {
 public:
  void Visit(llvm::Instruction& instruction) {
    if (instruction.getOpcode() != llvm::Instruction::Add ||
        instruction.use_empty())
      return;
    const std::optional<Sum> lhs = SumIn(instruction.getOperand(0));
    const std::optional<Sum> rhs = SumIn(instruction.getOperand(1));
    if (!lhs || !rhs || lhs->largest + rhs->largest > INT16_MAX) return;
    llvm::IRBuilder<> b(&instruction);
    llvm::Value* const pairs = b.CreateAdd(lhs->widening->getArgOperand(0),
                                           rhs->widening->getArgOperand(0));
    largest_[pairs] = lhs->largest + rhs->largest;
    instruction.replaceAllUsesWith(
        b.CreateFreeze(b.CreateCall(lhs->widening->getCalledFunction(),
                                    {pairs, lhs->widening->getArgOperand(1)})));
    llvm::RecursivelyDeleteTriviallyDeadInstructions(&instruction);
  }

 private:
  struct Sum {
    llvm::CallInst* widening;
    // No sum of pairs in it is larger in size.
    int64_t largest;
  };

  std::optional<Sum> SumIn(llvm::Value* value) const {
    while (llvm::isa<llvm::FreezeInst>(value) && value->hasOneUse())
      value = llvm::cast<llvm::FreezeInst>(value)->getOperand(0);
    llvm::CallInst* const widening = AsDot(value, /*saturates=*/false);
    if (widening == nullptr || !widening->hasOneUse()) return std::nullopt;
    const auto* const ones =
        llvm::dyn_cast<llvm::Constant>(widening->getArgOperand(1));
    if (ones == nullptr || !ones->isOneValue()) return std::nullopt;
    llvm::Value* const pairs = widening->getArgOperand(0);
    if (const auto merged = largest_.find(pairs); merged != largest_.end())
      return Sum{widening, merged->second};
    const llvm::CallInst* const product = AsDot(pairs, /*saturates=*/true);
    if (product == nullptr) return std::nullopt;
    const llvm::KnownBits codes = llvm::computeKnownBits(
        product->getArgOperand(0), product->getDataLayout());
    return Sum{widening,
               2 * -INT8_MIN *
                   static_cast<int64_t>(codes.getMaxValue().getZExtValue())};
  }

  // For each sum that has been made. None of those is deleted.
  llvm::DenseMap<llvm::Value*, int64_t> largest_;
};

}  // namespace

void MergePairSums(llvm::Function& function) {
  Merger merger;
  // Only the instruction at hand, and those before it, are deleted.
  for (llvm::BasicBlock& block : function) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(block))
      merger.Visit(instruction);
  }
}

}  // namespace weft::llvm_backend
