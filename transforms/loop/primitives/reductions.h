// Turns reductions into loops, so that the other loop utilities apply to them.

#ifndef WEFT_TRANSFORMS_LOOP_PRIMITIVES_REDUCTIONS_H_
#define WEFT_TRANSFORMS_LOOP_PRIMITIVES_REDUCTIONS_H_

#include <optional>

#include "ir/nodes.h"

namespace weft {

// `let x = reduce(...)`, over one scalar, as an accumulator and serial loops.
struct LoweredReduction {
  explicit LoweredReduction(const Let& let);

  // All the parts in order, with `new_loops` in place of `loops`.
  Stmt With(const Stmt& new_loops) const {
    return Sequence({start, new_loops, finish});
  }

  Var accumulator;
  // Allocates the accumulator, and stores its first value.
  Stmt start;
  // They are a plain fold, so those of a long sum must go on to `AddInBlocks`.
  Stmt loops;
  // Binds `x`.
  Let finish;
};

// The same binding, with its last axis factored over `lanes` partial results:
//
//   for lane vectorized { partials[lane] = reduce(r) { x[r * lanes + lane] } }
//   let total = the fold of the partials
//
// That reorders the fold. It must be a sum, a product, a minimum or a maximum
// with no condition, and `lanes` a power of two. A symbolic number of last
// elements is taken `tail_lanes` at a time, if that is given.
Stmt RFactor(const Let& let, int lanes, int tail_lanes = 0);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_PRIMITIVES_REDUCTIONS_H_
