// Makes the loops of a long sum of floats add in blocks, so that the error does
// not grow with the length:
//
//   for k in 0..1024 {            for ko in 0..4 {
//     acc[] = acc[] + x[k]    =>    alloc partial: f32[]; partial[] = -0.0
//   }                               for ki in 0..256 {
//                                     partial[] = partial[] + x[ko * 256 + ki]
//                                   }
//                                   acc[] = acc[] + partial[]
//                                 }
//
// Where there may be many blocks, the last addition is compensated.

#ifndef WEFT_TRANSFORMS_LOOP_PRIMITIVES_BLOCKED_SUMS_H_
#define WEFT_TRANSFORMS_LOOP_PRIMITIVES_BLOCKED_SUMS_H_

#include <cstdint>
#include <vector>

#include "ir/algebra/sums.h"
#include "ir/nodes.h"
#include "transforms/loop/primitives/loop_nest.h"

namespace weft {

enum class SumOrder : uint8_t {
  // The terms go straight into the accumulator.
  kPlain,
  // The blocks are those of ir/algebra/sums.h, so the result has the
  // interpreter's
  // bits.
  kAsDefined,
  // Blocks follow the loops, and a few of them need no compensation.
  kAnyBlocks,
};

struct Summation {
  SumOrder order = SumOrder::kPlain;
  // With `kAnyBlocks`, the most terms that a block of a box of loops has.
  int64_t block = kSumBlock;

  bool operator==(const Summation&) const = default;
};

// The cheapest one that a schedule may give `reduce`.
Summation ChooseSummation(const Reduce& reduce, bool strict_fp);

// Whether loops can follow `kAsDefined`, of which the `opened` outermost ones
// make a `LoopNest`.
bool CanAddAsDefined(const Reduce& sum, size_t opened);

// Whether that many blocks, of that many terms, need compensation.
bool NeedsCompensation(SumOrder order, DType dtype, int64_t blocks,
                       int64_t terms);

// Adds `partial` to `total`, and spoils `partial`. `excess` holds the
// compensation, from 0, or is null.
Stmt AddBlock(const Load& partial, const Load& total, const Load& excess);

// The loops `around` and then `steps` add terms to `accumulator`, which has
// rank 0. No block crosses an iteration of `around`, which must be empty for
// `kAsDefined`. What stands inside those loops is one scope.
Stmt AddInBlocks(std::vector<Loop> around, LoopNest steps,
                 const Var& accumulator, Summation summation);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_PRIMITIVES_BLOCKED_SUMS_H_
