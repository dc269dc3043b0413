// Small tensors whose elements are known while a formula runs, as numbers or in
// terms of shape symbols. Exporters compute shapes, axes and pads with ordinary
// ops on such tensors, and types depend on the results.
//
// One that is wholly known is a `Constant`, or an unbound call of `tensor_of`,
// which is bound only if something reads it at run time.

#ifndef WEFT_OPS_FORMULA_KNOWN_VALUES_H_
#define WEFT_OPS_FORMULA_KNOWN_VALUES_H_

#include <cstdint>

#include "ir/nodes.h"

namespace weft::formula {

// Enough for the pads of a tensor of any rank.
inline constexpr int64_t kMaxKnownElements = 2 * kMaxRank;

// The element at a row-major position: a constant, a symbolic `index`, or null.
Expr KnownElement(const Expr& tensor, int64_t position);

// The reverse. `type` has numbers for dimensions.
Expr KnownTensor(const TensorType& type, List<Expr> elements);

// The result of `call` as a known tensor if it is one, and otherwise a variable
// bound to it. This works from the op's own definition.
Expr FoldOrBind(Call call);

// `tensor` as an operand for run time.
Expr Materialized(const Expr& tensor);

}  // namespace weft::formula

#endif  // WEFT_OPS_FORMULA_KNOWN_VALUES_H_
