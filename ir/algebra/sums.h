// The order in which a `reduce` adds floats. One accumulator would stop growing
// at 2^24 ones, so the points of the axes are taken in blocks, and the blocks'
// sums are added with Kahan's compensation:
//
//   partial = init; total = -0; excess = 0
//   for each block of kSumBlock points, in row-major order:
//     partial += each term of the block, in order
//     addend = partial - excess
//     excess = RoundingExcess(total, addend)
//     total += addend; partial = -0
//
// A sum of one block is thus a plain fold.

#ifndef WEFT_IR_ALGEBRA_SUMS_H_
#define WEFT_IR_ALGEBRA_SUMS_H_

#include <cstdint>
#include <optional>

#include "ir/nodes.h"

namespace weft {

inline constexpr int64_t kSumBlock = 256;

// The number of points of the axes, if it is a constant. Above 2^30 it is
// only known to be large.
std::optional<int64_t> CountPoints(List<Axis> axes);

// Whether `reduce` adds floats, and may have more than one block.
bool IsLongSum(const Reduce& reduce);

// By how much the rounded `total + addend` exceeds the exact one. It is 0 where
// that is not finite, so an infinite total does not turn into NaN.
Expr RoundingExcess(const Expr& total, const Expr& addend);

// A long sum as a plain fold, whose running value is a tuple of the above.
Expr AsPlainFold(const Reduce& sum);

}  // namespace weft

#endif  // WEFT_IR_ALGEBRA_SUMS_H_
