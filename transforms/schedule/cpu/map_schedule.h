// The schedule for nests that compute each result from a few elements:
//
//   for i in 0..n, j in 0..64 { y[i, j] = relu(x[i, j]) }
//   =>
//   for v in 0..n * 8 parallel {
//     y[ramp(v * 8, 1, 8)] = relu(x[ramp(v * 8, 1, 8)])
//   }

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_MAP_SCHEDULE_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_MAP_SCHEDULE_H_

#include "ir/nodes.h"
#include "transforms/loop/primitives/loop_nest.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// The loops are independent. The innermost run of consecutive elements is
// vectorised, and the loops around it are shared among the threads.
Stmt ScheduleMap(LoopNest nest, Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_MAP_SCHEDULE_H_
