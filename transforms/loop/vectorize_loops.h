// Vectorises written loops where their dependences allow it:
//
//   for i in 0..64 { y[i] = x[i] * 2 }
//   =>
//   for io in 0..8 {
//     y[ramp(io * 8, 1, 8)] = x[ramp(io * 8, 1, 8)] * broadcast(2, 8)
//   }

#ifndef WEFT_TRANSFORMS_LOOP_VECTORIZE_LOOPS_H_
#define WEFT_TRANSFORMS_LOOP_VECTORIZE_LOOPS_H_

#include "absl/status/statusor.h"
#include "transforms/loop/primitives/site.h"

namespace weft {

enum class VectorAccesses : uint8_t { kPlain, kTransfers };

// Whether `index` arithmetic on data could overflow in a lane that is off.
bool MayOverflowInIdleLanes(const For& nest, Facts& facts);

// The perfect nest that `loop` starts, with one width for each of its loops, or
// null. A loop of width 1 stays scalar. An accumulation into one element gets a
// partial result in each lane, and the last vector is masked.
Stmt VectorizeBand(const For& loop, List<int64_t> widths, VectorAccesses form,
                   Site& site);

// `vectorize(width=8)` takes the innermost loop that it may. `width=[2, 8]`
// makes vectors of two dimensions, and `width=[8, 1]` takes the outer of two
// loops.
absl::StatusOr<Stmt> VectorizeLoops(const Stmt& body, Site& site,
                                    const PassOptions& options);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_VECTORIZE_LOOPS_H_
