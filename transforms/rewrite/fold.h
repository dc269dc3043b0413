// Operators on constants, computed as the interpreter computes them.

#ifndef WEFT_TRANSFORMS_REWRITE_FOLD_H_
#define WEFT_TRANSFORMS_REWRITE_FOLD_H_

#include <optional>

#include "ir/nodes.h"
#include "runtime/scalar.h"

namespace weft {

// The value of a constant, or of every lane of a broadcast one.
inline std::optional<Scalar> AsConstant(const Expr& expr) {
  const auto* broadcast = expr.TryAs<Broadcast>();
  const Expr& scalar = broadcast != nullptr ? broadcast->value() : expr;
  if (const auto* integer = scalar.TryAs<IntConst>()) {
    return Scalar{.i = integer->value()};
  }
  if (const auto* number = scalar.TryAs<FloatConst>()) {
    return Scalar{.f = number->value()};
  }
  return std::nullopt;
}

// Whether `node` is a unary or binary operator, a comparison, `&&`, `||`, a
// cast or a `select`.
inline bool IsOperator(const Node& node) {
  return node.kind() >= Kind::kUnary && node.kind() <= Kind::kSelect;
}

// What the operator `expr` gives for these operands. Nothing if `index`
// overflows, which is the interpreter's to report.
std::optional<Scalar> ApplyOperator(const Expr& expr, List<Scalar> operands);

// `expr` as a constant, if it is an operator on constants. Otherwise null.
Expr Fold(const Expr& expr);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_REWRITE_FOLD_H_
