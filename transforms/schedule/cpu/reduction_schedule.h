// The schedule for nests that compute each result by a reduction: matrix
// products, convolutions, pools and sums. The innermost loop gives the columns
// of a register tile. Loops along which a factor of a product stays the same
// give its rows.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_REDUCTION_SCHEDULE_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_REDUCTION_SCHEDULE_H_

#include "ir/nodes.h"
#include "transforms/loop/primitives/loop_nest.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// The loops are independent, and the body's first statement binds the
// reduction.
Stmt ScheduleReduction(LoopNest nest, Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_REDUCTION_SCHEDULE_H_
