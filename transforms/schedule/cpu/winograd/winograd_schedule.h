// The schedule for a sum of products over a sliding window and channels.
// Blocks of tiles are transformed, multiplied point by point with transformed
// weights, and transformed back, all within the cache. What the guard rejects
// is then computed again:
//
//   if most outputs can pass the guard {
//     for block { transform samples; multiply; transform, judge and store }
//   } else { reject all }
//   for panel, tile { if rejected { the direct sum, in register tiles } }

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_WINOGRAD_SCHEDULE_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_WINOGRAD_SCHEDULE_H_

#include "analysis/loops/reduction_nest.h"
#include "transforms/schedule/cpu/given_plans.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// Null if `nest` is no such sum, if it is cheaper as it stands, or if the next
// of `plans` is for the direct sum. `plans` may be null.
Stmt ScheduleByWinograd(const ReductionNest& nest, Scheduler& scheduler,
                        GivenPlans* plans);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_WINOGRAD_SCHEDULE_H_
