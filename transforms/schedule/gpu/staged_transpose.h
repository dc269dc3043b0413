// The GPU schedule of a map that reads an operand across the order in which it
// stores. A work-group turns a block of it in local memory, so that both sides
// touch global memory in order:
//
//   for i, j { y[i, j] = f(x[j, i]) }
//   =>
//   for block group_x {
//     for item item_x { turned[i, j] = x[j, i], with neighbours along i }
//     for item item_x { y[i, j] = f(turned[i, j]), with neighbours along j }
//   }

#ifndef WEFT_TRANSFORMS_SCHEDULE_GPU_STAGED_TRANSPOSE_H_
#define WEFT_TRANSFORMS_SCHEDULE_GPU_STAGED_TRANSPOSE_H_

#include "target/group_limits.h"
#include "transforms/loop/primitives/loop_nest.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// Null if `nest`, which computes one element, has no such operand.
Stmt StageTranspose(const LoopNest& nest, const GroupLimits& limits,
                    Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_GPU_STAGED_TRANSPOSE_H_
