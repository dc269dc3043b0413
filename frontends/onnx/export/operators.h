// Weft's operators on the tensors of an ONNX graph, with NumPy's broadcasting.
// Where ONNX leaves a case open, or ONNX Runtime lacks a dtype, these add the
// nodes that keep the meaning in docs/semantics.md.

#ifndef WEFT_FRONTENDS_ONNX_EXPORT_OPERATORS_H_
#define WEFT_FRONTENDS_ONNX_EXPORT_OPERATORS_H_

#include <cstdint>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "frontends/onnx/export/builder.h"
#include "runtime/numbers/operators.h"

namespace weft::onnx_export {

// Whether `x` is a constant, all of whose elements pass.
bool AllKnown(const Value& x, absl::FunctionRef<bool(double)> test);

// ONNX Runtime computes `f16` by way of `f32`, but has next to no op for
// `bf16`. So this node takes `f32` in place of that, and rounds its result.
Value EmitOnNumbers(std::string_view op, Values inputs,
                    NodeAttributes attributes = {});
// `x` in a dtype that ONNX Runtime can pick, pad and expand. `Convert` gives it
// back exactly.
Value Carried(const Value& x);
// `x` in a signed or float dtype that ONNX Runtime can sort, in the same order.
Value Ordered(const Value& x);

Value Apply(UnaryOp op, const Value& x);
Value Apply(BinaryOp op, const Value& a, const Value& b);
Value Apply(CompareOp op, const Value& a, const Value& b);
Value CastTo(DType dtype, const Value& x);
Value Where(const Value& condition, const Value& a, const Value& b);
Value IsNan(const Value& x);
Value Expand(const Value& x, const Value& shape);
// Subscripts in which a negative one is out of range, as in Weft. In ONNX it
// would count from the end.
Value FromStart(const Value& subscripts);

#define WEFT_VALUE_OPERATOR(symbol, op)                          \
  inline Value operator symbol(const Value& a, const Value& b) { \
    return Apply(op, a, b);                                      \
  }                                                              \
  inline Value operator symbol(const Value& a, double b) {       \
    return Apply(op, a, a.Like(b));                              \
  }
WEFT_VALUE_OPERATOR(+, BinaryOp::kAdd)
WEFT_VALUE_OPERATOR(-, BinaryOp::kSub)
WEFT_VALUE_OPERATOR(*, BinaryOp::kMul)
WEFT_VALUE_OPERATOR(/, BinaryOp::kDiv)
WEFT_VALUE_OPERATOR(&, BinaryOp::kMin)
WEFT_VALUE_OPERATOR(|, BinaryOp::kMax)
WEFT_VALUE_OPERATOR(<, CompareOp::kLt)
WEFT_VALUE_OPERATOR(<=, CompareOp::kLe)
WEFT_VALUE_OPERATOR(>=, CompareOp::kGe)
#undef WEFT_VALUE_OPERATOR
inline Value operator~(const Value& x) { return Apply(UnaryOp::kNot, x); }
inline Value Equal(const Value& a, const Value& b) {
  return Apply(CompareOp::kEq, a, b);
}

// In the rest, `op` is add, mul, min or max.

// The scalar that changes nothing under `op`.
Value IdentityOf(BinaryOp op, const Value& like);
// Folds `axes`, which count from 0, and keeps each with an extent of 1.
Value FoldAxes(BinaryOp op, const Value& x, const Ints& axes);
// The fold of each prefix along an axis, from the empty one on.
Value FoldPrefixes(BinaryOp op, const Value& x, int64_t axis);

}  // namespace weft::onnx_export

#endif  // WEFT_FRONTENDS_ONNX_EXPORT_OPERATORS_H_
