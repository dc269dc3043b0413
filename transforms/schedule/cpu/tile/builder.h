// Builds the loops that a plan with a register tile describes. It decides
// nothing.
//
//   for i, j { c[i, j] = relu(reduce(k) { a[i, k] * b[k, j] }) }
//   =>
//   packed = b, in panels
//   for m_block parallel, panel {
//     for k_block, tile in m_block {
//       for k, row { acc[row, ..] += a[i + row, k] * packed[panel, k, ..] }
//     }
//     for tile in m_block { c[i + row, ..] = relu(acc[row, ..]) }
//   }
//
// The innermost loop is the micro-kernel. It is unrolled over the tile's rows
// and vectors, so that the accumulators stay in registers.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_BUILDER_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_BUILDER_H_

#include "analysis/loops/reduction_nest.h"
#include "transforms/schedule/plan.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// `nest` has none of the columns that the plan peels.
Stmt BuildTiles(const ReductionNest& nest, const Plan& plan,
                Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_BUILDER_H_
