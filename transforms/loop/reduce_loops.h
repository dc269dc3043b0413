// Writes a `reduce` as loops that keep its accuracy:
//
//   y[i] = reduce(k in 0..64) { x[i, k] }
//   =>
//   alloc acc: f32[]; acc[] = 0.0
//   for k in 0..64 { acc[] = acc[] + x[i, k] }
//   y[i] = acc[]
//
// A long sum of floats gets the loops of primitives/blocked_sums.h.

#ifndef WEFT_TRANSFORMS_LOOP_REDUCE_LOOPS_H_
#define WEFT_TRANSFORMS_LOOP_REDUCE_LOOPS_H_

#include <optional>

#include "analysis/loops/reduction_nest.h"
#include "transforms/loop/primitives/site.h"

namespace weft {

// The outermost reduction of a let, a store or a return, if it can be computed
// ahead of the rest of that statement.
std::optional<ReductionNest> ReductionIn(const Stmt& stmt);

// Null if floats are strict, and loops would not give the same bits.
Stmt ReductionAsLoops(const ReductionNest& reduction, Site& site);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_REDUCE_LOOPS_H_
