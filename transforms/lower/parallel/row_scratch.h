// A work-item's own buffers must have fixed sizes. This gives each iteration of
// a parallel loop a row of one large buffer instead:
//
//   for r in 0..a parallel {          alloc all_t: f32[a, n]
//     alloc t: f32[n]           =>    for r in 0..a parallel {
//   }                                   view t: f32[n] = all_t at r * n
//                                     }

#ifndef WEFT_TRANSFORMS_LOWER_PARALLEL_ROW_SCRATCH_H_
#define WEFT_TRANSFORMS_LOWER_PARALLEL_ROW_SCRATCH_H_

#include "ir/nodes.h"

namespace weft {

// The body of `kernel` with that done to its outermost loops, or null if none
// has such a buffer.
Stmt WithScratchInRows(const Function& kernel);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOWER_PARALLEL_ROW_SCRATCH_H_
