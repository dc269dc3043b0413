// Turns the meanings of a target's dot instructions back into the instructions.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "backends/llvm/function_emitter.h"
#include "backends/llvm/operators.h"
#include "llvm/IR/Intrinsics.h"
#include "target/instructions.h"

namespace weft::llvm_backend {
namespace {

using DotOperands = std::array<DotOperand, 2>;

// `running + dot + dot + ...`
struct DotChain {
  // Null for 0.
  Expr running;
  std::vector<DotOperands> terms = {};
};

DotChain ChainOf(const DotInstruction& dot, const Add& sum) {
  DotChain chain = {sum};
  while (chain.running && chain.running.Is<Add>()) {
    const Add last = chain.running.As<Add>();
    if (const std::optional<DotOperands> term = dot.OperandsOf(last.rhs())) {
      chain.terms.push_back(*term);
      chain.running = last.lhs();
    } else if (const auto first = dot.OperandsOf(last); first && last != sum) {
      chain.terms.push_back(*first);
      chain.running = {};
    } else {
      break;
    }
  }
  std::ranges::reverse(chain.terms);
  return chain;
}

// The greatest size of the sum of two products.
int64_t LargestPair(const DotOperands& term) {
  const auto size = [](const Interval& values) {
    return std::max(-values.min, values.max);
  };
  return 2 * size(term[0].values()) * size(term[1].values());
}

llvm::Function* IntrinsicOf(FunctionBuilder& b, const DotInstruction& dot) {
  const llvm::Intrinsic::ID id =
      llvm::Intrinsic::lookupIntrinsicID(dot.llvm_intrinsic);
  llvm::SmallVector<llvm::Type*, 2> overloads;
  if (llvm::Intrinsic::isOverloaded(id))
    overloads = {RegisterType(b, DType::kI32, dot.lanes),
                 RegisterType(b, dot.first, dot.lanes * dot.group())};
  return llvm::Intrinsic::getOrInsertDeclaration(b.function()->getParent(), id,
                                                 overloads);
}

// Some instructions take the accumulator, and others leave the addition to us.
llvm::Value* Accumulate(FunctionBuilder& b, const DotInstruction& dot,
                        llvm::Value* running, llvm::Value* first,
                        llvm::Value* second) {
  llvm::Function* const intrinsic = IntrinsicOf(b, dot);
  if (intrinsic->arg_size() == 2)
    return b.CreateAdd(running, b.CreateCall(intrinsic, {first, second}));
  llvm::Type* const wanted = intrinsic->getArg(1)->getType();
  return b.CreateCall(intrinsic, {running, b.CreateBitCast(first, wanted),
                                  b.CreateBitCast(second, wanted)});
}

// Adds sums of pairs in 16 bits for as long as they are sure to fit.
class PairSums {
 public:
  PairSums(FunctionBuilder& b, const DotInstruction& widening,
           llvm::Value* running)
      : b_(b), widening_(widening), running_(running) {}

  void Add(llvm::Value* pairs, int64_t largest) {
    if (largest_ + largest > INT16_MAX) Widened();
    pairs_ = pairs_ != nullptr ? b_.CreateAdd(pairs_, pairs) : pairs;
    largest_ += largest;
  }

  llvm::Value* Widened() {
    if (pairs_ != nullptr)
      running_ = Accumulate(b_, widening_, running_, pairs_,
                            llvm::ConstantInt::get(pairs_->getType(), 1));
    pairs_ = nullptr;
    largest_ = 0;
    return running_;
  }

 private:
  FunctionBuilder& b_;
  const DotInstruction& widening_;
  llvm::Value* running_;
  llvm::Value* pairs_ = nullptr;
  int64_t largest_ = 0;
};

}  // namespace

llvm::Value* FunctionEmitter::EmitDotOperand(const DotOperand& operand,
                                             DType dtype,
                                             const DotInstruction& dot) {
  const Load& first = operand.first;
  Access access = AccessOf(first.buffer(), first.indices());
  access.lanes *= dot.group();
  access.subscripts.back() = {access.subscripts.back().value, b_.getInt64(1),
                              access.lanes};
  ++reads_;
  // A freeze between a load and its broadcast would keep LLVM from making one
  // instruction of the two. So the sum is frozen instead.
  access.freezes = false;
  llvm::Value* elements = EmitLoad(b_, access);
  if (operand.part == DotOperand::Part::kLowNibble)
    elements = b_.CreateAnd(elements, 15);
  if (operand.part == DotOperand::Part::kHighNibble)
    elements = b_.CreateLShr(elements, 4);
  elements = EmitCast(b_, first.dtype(), dtype, elements);
  if (first.lanes() > 1) return elements;
  return b_.CreateBitCast(
      b_.CreateVectorSplat(dot.lanes,
                           b_.CreateBitCast(elements, b_.getInt32Ty())),
      RegisterType(b_, dtype, dot.lanes * dot.group()));
}

llvm::Value* FunctionEmitter::EmitDot(const Add& sum) {
  for (const DotInstruction& dot : state_.dots) {
    DotChain chain = ChainOf(dot, sum);
    const bool in_halves = chain.terms.empty() && dot.saturates;
    if (in_halves) chain = ChainOf(dot.Exact(), sum);
    if (chain.terms.empty()) continue;

    llvm::Value* running =
        chain.running ? ValueOf(chain.running)
                      : llvm::Constant::getNullValue(TypeOf(sum.type()));
    if (!dot.saturates) {
      for (const auto& [first, second] : chain.terms) {
        llvm::Value* const lhs = EmitDotOperand(first, dot.first, dot);
        running = Accumulate(b_, dot, running, lhs,
                             EmitDotOperand(second, dot.second, dot));
      }
      return running;
    }

    llvm::Function* const intrinsic = IntrinsicOf(b_, dot);
    PairSums sums(
        b_,
        *std::ranges::find(state_.dots, DType::kI16, &DotInstruction::first),
        running);
    for (const DotOperands& term : chain.terms) {
      llvm::Value* const first = b_.CreateBitCast(
          EmitDotOperand(term[0], dot.first, dot), intrinsic->getReturnType());
      llvm::Value* const second = EmitDotOperand(term[1], dot.second, dot);
      for (const uint64_t mask : in_halves
                                     ? std::vector<uint64_t>{0x00ff, 0xff00}
                                     : std::vector<uint64_t>{0xffff}) {
        llvm::Value* const kept =
            b_.CreateBitCast(b_.CreateAnd(first, mask), second->getType());
        sums.Add(b_.CreateCall(intrinsic, {kept, second}), LargestPair(term));
      }
    }
    return sums.Widened();
  }
  return nullptr;
}

}  // namespace weft::llvm_backend
