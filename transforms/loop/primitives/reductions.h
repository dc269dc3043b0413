// Turns reductions into loops, so that the other loop utilities apply to them.

#ifndef WEFT_TRANSFORMS_LOOP_PRIMITIVES_REDUCTIONS_H_
#define WEFT_TRANSFORMS_LOOP_PRIMITIVES_REDUCTIONS_H_

#include <optional>

#include "ir/nodes.h"

namespace weft {

// If `body` has exactly one reduction, which it always evaluates and which
// needs nothing that `body` defines, returns `body` with a first statement that
// binds it. `body` must not call anything, nor store to what the reduction
// reads.
std::optional<Stmt> BindReductionFirst(const Stmt& body);

// `let x = reduce(...)`, over one scalar, as an accumulator and serial loops:
// the statements `alloc`, its first store, the loops, and `let x`. The loops
// are a plain fold, so those of a long sum must go on to `AddInBlocks`.
Stmt LowerReduction(const Let& let);
inline constexpr size_t kAccumulatorAt = 0;
inline constexpr size_t kStepsAt = 2;

// The same binding, with the last axis dealt out to `lanes` partial results in
// a vectorized loop. That reorders the fold. It must be a sum, a product, a
// minimum or a maximum with no condition, and `lanes` a power of two.
Stmt DealReductionToLanes(const Let& let, int lanes);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_PRIMITIVES_REDUCTIONS_H_
