// Patterns that move ramps and broadcasts outwards through arithmetic, so that
// a subscript shows its base and its stride.

#ifndef WEFT_TRANSFORMS_SIMPLIFY_VECTORS_H_
#define WEFT_TRANSFORMS_SIMPLIFY_VECTORS_H_

#include "ir/nodes.h"
#include "transforms/rewrite/pattern.h"

namespace weft {

// `a op b` as one ramp, or null. Each operand is a ramp, a broadcast or a
// scalar.
Expr RampArithmetic(BinaryOp op, const Expr& a, const Expr& b);

Patterns VectorPatterns();

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SIMPLIFY_VECTORS_H_
