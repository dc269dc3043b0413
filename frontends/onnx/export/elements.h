// Writes scalar expressions as ONNX nodes. An op's `element` is computed for
// all subscripts at once, each subscript being a range along its own axis:
//
//   y[i, j] = x[i, j / 2]    =>    y = Gather(x, Div(Range(n), 2), axis = 1)
//
// A `reduce` puts its axes in front of the others, and so holds all its terms.

#ifndef WEFT_FRONTENDS_ONNX_EXPORT_ELEMENTS_H_
#define WEFT_FRONTENDS_ONNX_EXPORT_ELEMENTS_H_

#include "absl/functional/function_ref.h"
#include "frontends/onnx/export/builder.h"
#include "ir/nodes.h"

namespace weft::onnx_export {

using ValueOfExpr = absl::FunctionRef<Value(const Expr&)>;
using ElementAt = absl::FunctionRef<Expr(List<Expr> indices)>;

// A number, or an operator that evaluates all its operands. It refuses any
// other expression.
Value WriteOperator(Builder& builder, const Expr& expr, ValueOfExpr operand);

// The tensor of `dims` with these elements. `outer` gives the tensors and the
// variables that they do not define.
Value WriteElements(Builder& builder, List<Expr> dims, ElementAt element,
                    ValueOfExpr outer);

}  // namespace weft::onnx_export

#endif  // WEFT_FRONTENDS_ONNX_EXPORT_ELEMENTS_H_
