// The schedule for nests that compute each result by a reduction: matrix
// products, convolutions, pools and sums. tile/chooser.h makes its plan, and
// tile/builder.h shows the loops. A reduction along consecutive elements is
// factored over the lanes instead:
//
//   for i { y[i] = reduce(k) { x[i, k] } }
//   =>
//   for i {
//     for k step 8 { partials[..] += x[i, k..] }
//     y[i] = the sum of the partials
//   }

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_REDUCTION_SCHEDULE_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_REDUCTION_SCHEDULE_H_

#include "analysis/loops/reduction_nest.h"
#include "transforms/schedule/cpu/given_plans.h"
#include "transforms/schedule/plan.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// It takes one of `plans`, if there are any.
Stmt ScheduleReduction(const ReductionNest& nest, Scheduler& scheduler,
                       GivenPlans* plans = nullptr);

// Follows a plan that suits `nest`, and gives any peeled columns a plan of
// their own.
Stmt FollowPlan(const ReductionNest& nest, const Plan& plan,
                Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_REDUCTION_SCHEDULE_H_
