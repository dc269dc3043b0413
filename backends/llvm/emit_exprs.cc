#include <algorithm>
#include <cstddef>
#include <optional>

#include "backends/llvm/function_emitter.h"
#include "backends/llvm/operators.h"
#include "ir/match.h"
#include "ir/stack.h"

namespace weft::llvm_backend {
namespace {

// In types, nested ones included.
constexpr int64_t kMaxTupleSize = 4096;

// The result of `x op y`, if it is evenly spaced because they are.
std::optional<Emitted> CombineRamps(FunctionBuilder& b, BinaryOp op, Emitted x,
                                    Emitted y) {
  if (x.stride == nullptr || y.stride == nullptr) return std::nullopt;
  const auto apply = [&](llvm::Value* lhs, llvm::Value* rhs) {
    return EmitBinary(b, op, DType::kIndex, lhs, rhs, /*strict_fp=*/true);
  };
  if (IsConstant(x.stride, 0) && IsConstant(y.stride, 0)) {
    return Emitted{apply(x.value, y.value), x.stride, x.lanes};
  }
  if (op == BinaryOp::kAdd || op == BinaryOp::kSub) {
    return Emitted{apply(x.value, y.value), apply(x.stride, y.stride), x.lanes};
  }
  if (IsConstant(x.stride, 0)) std::swap(x, y);
  if (op != BinaryOp::kMul || !IsConstant(y.stride, 0)) return std::nullopt;
  return Emitted{apply(x.value, y.value), apply(x.stride, y.value), x.lanes};
}

// Compares consecutive indices with one limit, as masks do. The lanes' numbers
// fit in 32 bits, so this takes half the registers and no packing.
llvm::Value* CompareRun(FunctionBuilder& b, CompareOp op, const Emitted& run,
                        llvm::Value* limit) {
  llvm::Value* gap =
      b.CreateBinaryIntrinsic(llvm::Intrinsic::ssub_sat, limit, run.value);
  gap = EmitBinary(b, BinaryOp::kMax, DType::kIndex, gap, b.getInt64(-1), true);
  gap = EmitBinary(b, BinaryOp::kMin, DType::kIndex, gap, b.getInt64(run.lanes),
                   true);
  llvm::Value* limits =
      b.CreateVectorSplat(run.lanes, b.CreateTrunc(gap, b.getInt32Ty()));
  return EmitCompare(b, op, DType::kI32, b.CreateStepVector(limits->getType()),
                     limits);
}

}  // namespace

Emitted FunctionEmitter::Emit(const Expr& expr) {
  const bool is_shared = !expr.children().empty() && !expr.unique();
  if (is_shared) {
    if (const auto known = memo_.pure.find(expr.address());
        known != memo_.pure.end()) {
      return known->second;
    }
    if (const auto known = memo_.until_write.find(expr.address());
        known != memo_.until_write.end()) {
      ++reads_;
      return known->second;
    }
  }

  Grow(1 + expr.lanes() / 16);
  const int64_t reads = reads_;
  const int64_t calls = calls_;
  const Span outer = b_.span();
  // A variable's span is where it was defined.
  if (expr.span().known() && !expr.Is<Var>()) b_.set_span(expr.span());
  const Emitted result = WithStack([&] {
    return Dispatch(expr,
                    [&](const auto& e) -> Emitted { return EmitExpr(e); });
  });
  b_.set_span(outer);
  if (is_shared && calls == calls_) {
    (reads == reads_ ? memo_.pure : memo_.until_write)[expr.address()] = result;
  }
  return result;
}

llvm::Value* FunctionEmitter::ValueOf(const Expr& expr) {
  return expr ? Materialize(b_, Emit(expr)) : nullptr;
}

LlvmValues FunctionEmitter::DimsOf(const Var& buffer) {
  LlvmValues dims;
  for (const Expr& dim : weft::DimsOf(buffer)) dims.push_back(ValueOf(dim));
  return dims;
}

Access FunctionEmitter::AccessOf(const Expr& buffer, List<Expr> indices) {
  Access access = {.buffer = BufferOf(buffer), .subscripts = {}};
  for (const Expr& index : indices) {
    access.subscripts.push_back(Emit(index));
    access.lanes = std::max(access.lanes, index.lanes());
  }
  return access;
}

llvm::Type* FunctionEmitter::TypeOf(const Type& type) {
  if (type.Is<ScalarType>()) {
    return RegisterType(b_, type.dtype(), type.lanes());
  }
  if (IsOpaque(type, Opaque::kHandle)) return b_.getPtrTy();
  if (!type.Is<TupleType>()) RefuseKind(type);
  const int64_t size = state_.size;
  llvm::SmallVector<llvm::Type*> items;
  for (const Type& item : type.As<TupleType>().items()) {
    Grow(1);
    items.push_back(WithStack([&] { return TypeOf(item); }));
    if (state_.size - size > kMaxTupleSize) {
      throw Refusal{UnsupportedAt(
          b_.span(), "the tuple is too large to compile: the limit is ",
          kMaxTupleSize, " items")};
    }
  }
  return llvm::StructType::get(b_.getContext(), items);
}

Emitted FunctionEmitter::EmitExpr(const Var& var) {
  if (var.type().Is<TensorType>()) RefuseKind(var.type());
  return Lookup(var).operand;
}

Emitted FunctionEmitter::EmitExpr(const IntConst& constant) {
  return {llvm::ConstantInt::get(TypeOf(constant.type()), constant.value(),
                                 IsSigned(constant.dtype()))};
}

Emitted FunctionEmitter::EmitExpr(const FloatConst& constant) {
  return {llvm::ConstantFP::get(TypeOf(constant.type()), constant.value())};
}

Emitted FunctionEmitter::EmitExpr(const Unary& unary) {
  return {EmitUnary(b_, unary.op(), unary.dtype(), ValueOf(unary.value()),
                    state_.strict_fp)};
}

Emitted FunctionEmitter::EmitExpr(const Binary& binary) {
  if (binary.Is<Add>()) {
    if (llvm::Value* const dot = EmitDot(binary.As<Add>()))
      return {b_.CreateFreeze(dot)};
  }
  const Emitted lhs = Emit(binary.lhs());
  const Emitted rhs = Emit(binary.rhs());
  if (const auto ramp = CombineRamps(b_, binary.op(), lhs, rhs)) return *ramp;
  llvm::Value* x = Materialize(b_, lhs);
  return {EmitBinary(b_, binary.op(), binary.dtype(), x, Materialize(b_, rhs),
                     state_.strict_fp)};
}

Emitted FunctionEmitter::EmitExpr(const Compare& compare) {
  const Emitted lhs = Emit(compare.lhs());
  const Emitted rhs = Emit(compare.rhs());
  if (IsConstant(lhs.stride, 1) && IsConstant(rhs.stride, 0))
    return {CompareRun(b_, compare.op(), lhs, rhs.value)};
  llvm::Value* x = Materialize(b_, lhs);
  return {EmitCompare(b_, compare.op(), compare.lhs().dtype(), x,
                      Materialize(b_, rhs))};
}

Emitted FunctionEmitter::EmitExpr(const Logical& logical) {
  if (logical.lanes() == 1) RefuseKind(logical);
  llvm::Value* lhs = ValueOf(logical.lhs());
  llvm::Value* rhs = ValueOf(logical.rhs());
  return {logical.op() == LogicalOp::kAnd ? b_.CreateAnd(lhs, rhs)
                                          : b_.CreateOr(lhs, rhs)};
}

Emitted FunctionEmitter::EmitExpr(const Cast& cast) {
  return {
      EmitCast(b_, cast.value().dtype(), cast.dtype(), ValueOf(cast.value()))};
}

Emitted FunctionEmitter::EmitExpr(const Select& select) {
  llvm::Value* condition = ValueOf(select.condition());
  llvm::Value* if_true = ValueOf(select.if_true());
  return {b_.CreateSelect(condition, if_true, ValueOf(select.if_false()))};
}

Emitted FunctionEmitter::EmitExpr(const Load& load) {
  Access access = AccessOf(load.buffer(), load.indices());
  access.predicate = ValueOf(load.predicate());
  ++reads_;
  return {EmitLoad(b_, access)};
}

Emitted FunctionEmitter::EmitExpr(const Checked& checked) {
  const Emitted index = Emit(checked.index());
  llvm::Value* extent = ValueOf(checked.extent());
  EmitRangeCheck(b_, index, extent, ValueOf(checked.predicate()));
  return index;
}

Emitted FunctionEmitter::EmitExpr(const Ramp& ramp) {
  const Emitted operand = {ValueOf(ramp.base()), ValueOf(ramp.stride()),
                           ramp.lanes()};
  if (ramp.lanes() == 1) return {operand.value};
  return ramp.dtype() == DType::kIndex ? operand
                                       : Emitted{Materialize(b_, operand)};
}

Emitted FunctionEmitter::EmitExpr(const Broadcast& broadcast) {
  llvm::Value* value = ValueOf(broadcast.value());
  if (broadcast.lanes() == 1) return {value};
  if (broadcast.dtype() == DType::kIndex) {
    return {value, b_.getInt64(0), broadcast.lanes()};
  }
  return {b_.CreateVectorSplat(broadcast.lanes(), value)};
}

Emitted FunctionEmitter::EmitExpr(const Shuffle& shuffle) {
  LlvmValues sources;
  // The source and the lane of each position in the concatenation.
  std::vector<std::pair<llvm::Value*, int>> positions;
  for (const Expr& source : shuffle.vectors()) {
    sources.push_back(ValueOf(source));
    Grow(source.lanes() / 16);
    for (int lane = 0; lane < source.lanes(); ++lane) {
      positions.emplace_back(sources.back(), lane);
    }
  }
  std::vector<int> picks;
  for (const Expr& pick : shuffle.picks().As<Shape>().dims()) {
    picks.push_back(static_cast<int>(pick.As<IntConst>().value()));
  }
  llvm::Type* first_type = sources.front()->getType();
  if (picks.size() > 1 && sources.size() <= 2 && first_type->isVectorTy() &&
      first_type == sources.back()->getType()) {
    return {b_.CreateShuffleVector(sources.front(), sources.back(), picks)};
  }

  llvm::Value* result = llvm::PoisonValue::get(TypeOf(shuffle.type()));
  for (size_t i = 0; i < picks.size(); ++i) {
    auto [value, lane] = positions[picks[i]];
    if (value->getType()->isVectorTy()) {
      value = b_.CreateExtractElement(value, lane);
    }
    result =
        picks.size() == 1 ? value : b_.CreateInsertElement(result, value, i);
  }
  return {result};
}

Emitted FunctionEmitter::EmitExpr(const Tuple& tuple) {
  llvm::Value* result = llvm::Constant::getNullValue(TypeOf(tuple.type()));
  for (unsigned i = 0; i < tuple.items().size(); ++i) {
    result = b_.CreateInsertValue(result, ValueOf(tuple.items()[i]), i);
  }
  return {result};
}

Emitted FunctionEmitter::EmitExpr(const TupleItem& item) {
  return {b_.CreateExtractValue(ValueOf(item.tuple()), item.index())};
}

}  // namespace weft::llvm_backend
