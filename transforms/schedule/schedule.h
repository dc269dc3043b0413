// Chooses how a kernel's loops run, from their access pattern and the target.
// Each schedule shows its loops in its own header: start from
// cpu/map_schedule.h and cpu/reduction_schedule.h.

#ifndef WEFT_TRANSFORMS_SCHEDULE_SCHEDULE_H_
#define WEFT_TRANSFORMS_SCHEDULE_SCHEDULE_H_

#include <vector>

#include "ir/nodes.h"
#include "transforms/pass.h"
#include "transforms/schedule/plan.h"

namespace weft {

// Schedules each outermost nest of parallel loops whose body computes one
// element, as every kernel that is generated from ops does. Other loops stay as
// written. Bounds are checked first: what comes out is in range if what went in
// was.
//
// It heeds the attributes of attributes.h, and works on as many kernels at once
// as the context allows.
absl::Status ScheduleKernels(Module& module, const PassContext& context);

// What that would choose for each reduction of `kernel`, in order.
std::vector<Plan> AutomaticPlans(Function kernel, const PassContext& context);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_SCHEDULE_H_
