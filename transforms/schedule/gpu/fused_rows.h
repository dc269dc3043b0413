// The GPU schedule of a softmax or a norm: one launch, in which some work-items
// share each row and sweep it once for each statistic.
//
//   for block group_x {
//     m[row] = the fold of x[row, ..]
//     s[row] = the fold of exp(x[row, ..] - m[row])
//     out[row, ..] = exp(x[row, ..] - m[row]) / s[row]
//   }

#ifndef WEFT_TRANSFORMS_SCHEDULE_GPU_FUSED_ROWS_H_
#define WEFT_TRANSFORMS_SCHEDULE_GPU_FUSED_ROWS_H_

#include "target/group_limits.h"
#include "transforms/schedule/gpu/row_chain.h"

namespace weft {

// For the stages from `first` up to `end`, which are no products. Null if they
// do better apart.
Stmt FuseRowStages(const RowChain& chain, size_t first, size_t end,
                   const GroupLimits& limits, Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_GPU_FUSED_ROWS_H_
