#include "transforms/rewrite/fold.h"

#include <array>

#include "ir/arithmetic.h"
#include "runtime/numbers/arithmetic.h"

namespace weft {

std::optional<Scalar> ApplyOperator(const Expr& expr, List<Scalar> operands) {
  const DType dtype = expr.children()[0].As<Expr>().dtype();
  const bool is_index = dtype == DType::kIndex;
  const Scalar a = operands[0];
  switch (expr.kind()) {
    case Kind::kUnary:
      if (is_index && a.i == INT64_MIN) return std::nullopt;
      return ApplyUnary(expr.As<Unary>().op(), dtype, a);
    case Kind::kBinary: {
      const BinaryOp op = expr.As<Binary>().op();
      if (is_index && OverflowsIndex(op, a.i, operands[1].i)) {
        return std::nullopt;
      }
      return ApplyBinary(op, dtype, a, operands[1]);
    }
    case Kind::kCompare:
      return Scalar{
          .i = ApplyCompare(expr.As<Compare>().op(), dtype, a, operands[1])};
    case Kind::kLogical:
      return (a.i != 0) == (expr.As<Logical>().op() == LogicalOp::kAnd)
                 ? operands[1]
                 : a;
    case Kind::kCast:
      return ApplyCast(dtype, expr.dtype(), a);
    case Kind::kSelect:
      return operands[a.i != 0 ? 1 : 2];
    default:
      WEFT_UNREACHABLE();
  }
}

Expr Fold(const Expr& expr) {
  if (!IsOperator(expr)) return {};
  std::array<Scalar, 3> operands = {};
  size_t count = 0;
  for (const Node& child : expr.children()) {
    const std::optional<Scalar> value = AsConstant(child.As<Expr>());
    if (!value) return {};
    operands[count++] = *value;
  }
  const std::optional<Scalar> result = ApplyOperator(expr, operands);
  return result ? Number(expr.type(), *result) : Expr();
}

}  // namespace weft
