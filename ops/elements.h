// The pieces from which several op families build their element rules.

#ifndef WEFT_OPS_ELEMENTS_H_
#define WEFT_OPS_ELEMENTS_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/nodes.h"
#include "ir/op.h"

namespace weft {

// `use(value)`, with `value` computed once however often it is used.
Expr WithLet(std::string name, Expr value,
             absl::FunctionRef<Expr(const Expr&)> use);

// The dtype in which sums and longer formulas are worked out: f32 for the
// 16-bit floats, and otherwise `dtype`.
DType WorkingDType(DType dtype);
Expr Widen(Expr value);

// An element of an operand of a matrix product or a convolution, in the dtype
// of the sum.
Expr Factor(const OpCall& call, Expr value);

// Where a tensor of `dims` is read when it is broadcast to a result that is
// written at `indices`.
std::vector<Expr> BroadcastIndices(List<Expr> dims, List<Expr> indices);

// `index >= 0 && index < extent`.
Expr InRange(const Expr& index, const Expr& extent);

// An axis of a reduction, from 0.
Axis AxisOver(std::string name, Expr extent);
// Folds `source` with kAdd, kMul, kMin or kMax, from that operator's identity.
// `condition` may be null.
Expr Fold(BinaryOp op, List<Axis> axes, Expr source, Expr condition = Expr());

// A constant tensor of rank 0.
Constant ScalarTensor(DType dtype, double value);
}  // namespace weft

#endif  // WEFT_OPS_ELEMENTS_H_
