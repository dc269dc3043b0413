// Gives a product whose factors are scaled, or grouped across A and B, the
// speed of a plain one:
//
//   c[i, j] = reduce(k) { a[i, k] * b[k, j] * s }
//   =>
//   if a, b and s are too small to overflow in any grouping {
//     c[i, j] = reduce(k) { a[i, k] * b[k, j] } * s
//   } else { the sum as it is written }
//
// The test reads each factor once, and fails on a NaN or an infinity. So those
// appear exactly where the source has them.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_REGROUP_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_REGROUP_H_

#include "absl/functional/function_ref.h"
#include "analysis/loops/reduction_nest.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// `schedule` takes each nest that this makes. Null if there is nothing to
// regroup, if floats are strict, or if the product is too thin to repay the
// test.
Stmt ScheduleRegrouped(const ReductionNest& nest, Scheduler& scheduler,
                       absl::FunctionRef<Stmt(const ReductionNest&)> schedule);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_REGROUP_H_
