// The attributes by which a user says how a kernel is to be scheduled.

#ifndef WEFT_TRANSFORMS_SCHEDULE_ATTRIBUTES_H_
#define WEFT_TRANSFORMS_SCHEDULE_ATTRIBUTES_H_

#include <string>
#include <string_view>

#include "ir/nodes.h"

namespace weft {

// With `scheduled = true`, no pass of the default pipeline rearranges the
// kernel's loops. They run as their kinds say.
inline constexpr std::string_view kScheduledAttribute = "scheduled";
// The text of steps, for `apply-schedule` to take.
inline constexpr std::string_view kStepsAttribute = "schedule";
// The text of a plan for each reduction, for `schedule` to follow.
inline constexpr std::string_view kPlanAttribute = "plan";

inline bool IsScheduled(const Function& kernel) {
  return AsInt(kernel.attributes().Find(kScheduledAttribute)) == 1;
}

// Whether the user has a say, so that the kernel must not be merged into
// another.
inline bool IsSteered(const Function& kernel) {
  return IsScheduled(kernel) || kernel.attributes().Find(kStepsAttribute) ||
         kernel.attributes().Find(kPlanAttribute);
}

inline Function MarkedAsScheduled(Function kernel) {
  kernel.set_attributes(
      kernel.attributes()
          .With(std::string(kPlanAttribute), Expr())
          .With(std::string(kScheduledAttribute), Bool(true)));
  return kernel;
}

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_ATTRIBUTES_H_
