// Operators for building scalar and vector expressions. They broadcast a scalar
// that meets a vector, give a plain number its partner's type, and fold the
// integer cases that need no thought, such as `x + 0` and `2 * 3`.

#ifndef WEFT_IR_ARITHMETIC_H_
#define WEFT_IR_ARITHMETIC_H_

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "ir/nodes/stmts.h"

namespace weft {

// `value` as a constant of a scalar or vector type.
Expr Number(const Type& type, Scalar value);
Expr Number(const Type& type, double value);
template <std::integral I>
Expr Number(const Type& type, I value) {
  return IsFloat(type.dtype())
             ? Number(type, static_cast<double>(value))
             : Number(type, Scalar{.i = static_cast<int64_t>(value)});
}
// The least and the greatest value of a dtype: infinite for floats.
Expr Lowest(DType dtype);
Expr Highest(DType dtype);

// `value`, broadcast if it has fewer lanes.
Expr WithLanes(Expr value, int lanes);
// `value`, cast if it has another dtype.
Expr CastTo(DType dtype, Expr value);

Expr Arithmetic(BinaryOp op, Expr a, Expr b);
Expr Comparison(CompareOp op, Expr a, Expr b);
Expr And(Expr a, Expr b);
Expr Or(Expr a, Expr b);
Expr Not(Expr value);
inline Expr Abs(Expr value) { return Unary(UnaryOp::kAbs, std::move(value)); }
// A `Select`, or one arm if the condition is a constant.
Expr Choose(Expr condition, Expr if_true, Expr if_false);

#define WEFT_OPERATOR(Name, Build, op)            \
  inline Expr Name(Expr a, Expr b) {              \
    return Build(op, std::move(a), std::move(b)); \
  }                                               \
  template <class N>                              \
    requires std::is_arithmetic_v<N>              \
  Expr Name(const Expr& a, N b) {                 \
    return Build(op, a, Number(a.type(), b));     \
  }                                               \
  template <class N>                              \
    requires std::is_arithmetic_v<N>              \
  Expr Name(N a, const Expr& b) {                 \
    return Build(op, Number(b.type(), a), b);     \
  }
WEFT_OPERATOR(operator+, Arithmetic, BinaryOp::kAdd)
WEFT_OPERATOR(operator-, Arithmetic, BinaryOp::kSub)
WEFT_OPERATOR(operator*, Arithmetic, BinaryOp::kMul)
WEFT_OPERATOR(operator/, Arithmetic, BinaryOp::kDiv)
WEFT_OPERATOR(FloorDiv, Arithmetic, BinaryOp::kFloorDiv)
WEFT_OPERATOR(FloorMod, Arithmetic, BinaryOp::kFloorMod)
WEFT_OPERATOR(CeilDiv, Arithmetic, BinaryOp::kCeilDiv)
WEFT_OPERATOR(Min, Arithmetic, BinaryOp::kMin)
WEFT_OPERATOR(Max, Arithmetic, BinaryOp::kMax)
WEFT_OPERATOR(Eq, Comparison, CompareOp::kEq)
WEFT_OPERATOR(Ne, Comparison, CompareOp::kNe)
WEFT_OPERATOR(Lt, Comparison, CompareOp::kLt)
WEFT_OPERATOR(Le, Comparison, CompareOp::kLe)
WEFT_OPERATOR(Gt, Comparison, CompareOp::kGt)
WEFT_OPERATOR(Ge, Comparison, CompareOp::kGe)
#undef WEFT_OPERATOR

// The product of `index` values; 1 if there are none.
Expr Product(List<Expr> factors);
// The row-major position of `indices` in `dims`, and the reverse.
Expr FlatIndex(List<Expr> indices, List<Expr> dims);
std::vector<Expr> SplitIndex(const Expr& flat, List<Expr> dims);

}  // namespace weft

#endif  // WEFT_IR_ARITHMETIC_H_
