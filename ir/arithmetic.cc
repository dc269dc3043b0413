#include "ir/arithmetic.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "runtime/numbers/arithmetic.h"

namespace weft {
namespace {

void MatchLanes(Expr& a, Expr& b) {
  const int lanes = std::max(a.lanes(), b.lanes());
  a = WithLanes(std::move(a), lanes);
  b = WithLanes(std::move(b), lanes);
}

// The value of an integer constant, or of every lane of a broadcast one.
std::optional<int64_t> Uniform(const Expr& expr) {
  const auto* broadcast = expr.TryAs<Broadcast>();
  return AsInt(broadcast != nullptr ? broadcast->value() : expr);
}

Expr Connect(LogicalOp op, Expr a, Expr b) {
  MatchLanes(a, b);
  const int64_t neutral = op == LogicalOp::kAnd ? 1 : 0;
  if (const auto known = Uniform(a)) return *known == neutral ? b : a;
  if (Uniform(b) == neutral) return a;
  return Logical(op, std::move(a), std::move(b));
}

}  // namespace

Expr Number(const Type& type, Scalar value) {
  const DType dtype = type.dtype();
  return WithLanes(IsFloat(dtype) ? Expr(FloatConst(dtype, value.f))
                                  : Expr(IntConst(dtype, value.i)),
                   type.lanes());
}

Expr Number(const Type& type, double value) {
  return Number(type, ApplyCast(DType::kF64, type.dtype(), {.f = value}));
}

Expr Lowest(DType dtype) {
  if (dtype == DType::kBool) return Bool(false);
  return Number(ScalarType(dtype), -std::numeric_limits<double>::infinity());
}

Expr Highest(DType dtype) {
  return Number(ScalarType(dtype), std::numeric_limits<double>::infinity());
}

Expr WithLanes(Expr value, int lanes) {
  if (value.lanes() >= lanes) return value;
  return Broadcast(std::move(value), lanes);
}

Expr CastTo(DType dtype, Expr value) {
  if (value.dtype() == dtype) return value;
  if (const auto known = AsInt(value)) {
    return Number(ScalarType(dtype),
                  ApplyCast(value.dtype(), dtype, {.i = *known}));
  }
  return Cast(dtype, std::move(value));
}

Expr Arithmetic(BinaryOp op, Expr a, Expr b) {
  MatchLanes(a, b);
  const std::optional<int64_t> x = Uniform(a);
  const std::optional<int64_t> y = Uniform(b);
  // An overflow of `index` is left for the interpreter to report.
  if (x && y && !(a.dtype() == DType::kIndex && OverflowsIndex(op, *x, *y))) {
    return Number(a.type(), ApplyBinary(op, a.dtype(), {.i = *x}, {.i = *y}));
  }
  switch (op) {
    case BinaryOp::kAdd:
      if (x == 0) return b;
      [[fallthrough]];
    case BinaryOp::kSub:
      if (y == 0) return a;
      break;
    case BinaryOp::kMul:
      if (x == 1) return b;
      [[fallthrough]];
    case BinaryOp::kDiv:
    case BinaryOp::kFloorDiv:
    case BinaryOp::kCeilDiv:
      if (y == 1) return a;
      break;
    default:
      break;
  }
  return Binary(op, std::move(a), std::move(b));
}

Expr Comparison(CompareOp op, Expr a, Expr b) {
  MatchLanes(a, b);
  const std::optional<int64_t> x = Uniform(a);
  const std::optional<int64_t> y = Uniform(b);
  if (x && y) {
    return WithLanes(Bool(ApplyCompare(op, a.dtype(), {.i = *x}, {.i = *y})),
                     a.lanes());
  }
  return Compare(op, std::move(a), std::move(b));
}

Expr And(Expr a, Expr b) {
  return Connect(LogicalOp::kAnd, std::move(a), std::move(b));
}

Expr Or(Expr a, Expr b) {
  return Connect(LogicalOp::kOr, std::move(a), std::move(b));
}

Expr Not(Expr value) {
  if (const auto known = Uniform(value)) {
    return Number(value.type(), 1 - *known);
  }
  return Unary(UnaryOp::kNot, std::move(value));
}

Expr Choose(Expr condition, Expr if_true, Expr if_false) {
  if_true = WithLanes(std::move(if_true), condition.lanes());
  MatchLanes(if_true, if_false);
  if (const auto known = Uniform(condition)) {
    return *known != 0 ? if_true : if_false;
  }
  return Select(std::move(condition), std::move(if_true), std::move(if_false));
}

Expr Product(List<Expr> factors) {
  Expr product = Index(1);
  for (const Expr& factor : factors) product = std::move(product) * factor;
  return product;
}

Expr FlatIndex(List<Expr> indices, List<Expr> dims) {
  if (indices.empty()) return Index(0);
  Expr flat = indices[0];
  for (size_t i = 1; i < indices.size(); ++i) {
    flat = (std::move(flat) * dims[i]) + indices[i];
  }
  return flat;
}

std::vector<Expr> SplitIndex(const Expr& flat, List<Expr> dims) {
  std::vector<Expr> indices(dims.size());
  Expr stride = Index(1);
  for (size_t i = dims.size(); i-- > 0;) {
    const Expr above = FloorDiv(flat, stride);
    if (AsInt(dims[i]) == 1) {
      indices[i] = Index(0);
    } else {
      indices[i] = i == 0 ? above : FloorMod(above, dims[i]);
    }
    stride = std::move(stride) * dims[i];
  }
  return indices;
}

}  // namespace weft
