// The schedule for a map that reads across rows. It turns square tiles in
// registers, where a gather would load one element at a time:
//
//   for i, j { y[i, j] = x[j, i] }
//   =>
//   for i step 8, j step 8 {
//     load 8 rows of x[j.., i..], and transpose them by shuffles
//     store 8 rows of y[i.., j..]
//   }

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_TRANSPOSED_MAP_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_TRANSPOSED_MAP_H_

#include "transforms/loop/primitives/loop_nest.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// The loops are independent. Null if no load would gain by it.
Stmt ScheduleTransposedMap(LoopNest nest, Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_TRANSPOSED_MAP_H_
