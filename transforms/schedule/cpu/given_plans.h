// Plans that a user gives in place of the chooser's. A builder trusts its plan,
// so a given one may differ from the chosen one only where that is known to be
// safe. docs/schedules.md lists those fields.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_GIVEN_PLANS_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_GIVEN_PLANS_H_

#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "analysis/loops/reduction_nest.h"
#include "transforms/schedule/plan.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

class GivenPlans {
 public:
  // One for each reduction of a kernel, in order.
  explicit GivenPlans(std::vector<Plan> plans) : given_(std::move(plans)) {}

  // Whether the next plan is one without Winograd's method.
  bool WantsDirectSum() const {
    return chosen_.size() < given_.size() &&
           given_[chosen_.size()].winograd == 0;
  }
  // The next plan if it fits `nest`, and otherwise `chosen`.
  Plan Take(const ReductionNest& nest, const Plan& chosen,
            Scheduler& scheduler);

  const std::vector<Plan>& chosen() const { return chosen_; }
  // Once the kernel is scheduled, why the plans did not fit it.
  absl::Status status() const;

 private:
  std::vector<Plan> given_;
  std::vector<Plan> chosen_;
  absl::Status misfit_;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_GIVEN_PLANS_H_
