// A pass may assume that the source does not overflow `index`, but may not add
// an overflow of its own.

#ifndef WEFT_TRANSFORMS_SIMPLIFY_OVERFLOW_H_
#define WEFT_TRANSFORMS_SIMPLIFY_OVERFLOW_H_

#include "analysis/facts.h"
#include "ir/nodes.h"

namespace weft {

// Whether a step of `rewritten` might overflow when no step of `source` does.
// The two have equal values, and are small.
bool MayOverflowSooner(const Expr& rewritten, const Expr& source,
                       const Facts& facts);

// Whether `a op b` is sure to fit, as an operation that the source lacks.
bool SurelyFits(BinaryOp op, const Expr& a, const Expr& b, const Facts& facts);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SIMPLIFY_OVERFLOW_H_
