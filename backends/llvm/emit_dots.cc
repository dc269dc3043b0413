// Turns the meanings of a target's dot instructions back into the instructions.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "backends/llvm/function_emitter.h"
#include "backends/llvm/operators.h"
#include "llvm/IR/Intrinsics.h"
#include "target/instructions.h"

namespace weft::llvm_backend {
namespace {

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
    auto operands = dot.OperandsOf(sum.rhs());
    const bool in_halves = !operands && dot.saturates;
    if (in_halves) operands = dot.Exact().OperandsOf(sum.rhs());
    if (!operands) continue;

    llvm::Value* running = ValueOf(sum.lhs());
    llvm::Value* const first = EmitDotOperand((*operands)[0], dot.first, dot);
    llvm::Value* const second = EmitDotOperand((*operands)[1], dot.second, dot);
    if (!dot.saturates) return Accumulate(b_, dot, running, first, second);

    llvm::Function* const intrinsic = IntrinsicOf(b_, dot);
    llvm::Type* const pairs = intrinsic->getReturnType();
    const DotInstruction& widening =
        *std::ranges::find(state_.dots, DType::kI16, &DotInstruction::first);
    for (const uint64_t mask : in_halves ? std::vector<uint64_t>{0x00ff, 0xff00}
                                         : std::vector<uint64_t>{0xffff}) {
      llvm::Value* const kept =
          b_.CreateBitCast(b_.CreateAnd(b_.CreateBitCast(first, pairs), mask),
                           second->getType());
      running = Accumulate(b_, widening, running,
                           b_.CreateCall(intrinsic, {kept, second}),
                           llvm::ConstantInt::get(pairs, 1));
    }
    return running;
  }
  return nullptr;
}

}  // namespace weft::llvm_backend
