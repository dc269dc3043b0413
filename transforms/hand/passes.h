// The passes through which a schedule is written as text.

#ifndef WEFT_TRANSFORMS_HAND_PASSES_H_
#define WEFT_TRANSFORMS_HAND_PASSES_H_

#include "transforms/pass.h"

namespace weft {

// `apply-schedule(kernel=f, steps="split(i, 8)")` schedules one kernel. With no
// options, it takes the steps in each kernel's attribute `schedule`.
absl::Status ApplySchedules(Module& module, const PassContext& context,
                            const PassOptions& options);

// Reports the outline and the automatic plan of each kernel.
void ListLoops(Module& module, const PassContext& context);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_HAND_PASSES_H_
