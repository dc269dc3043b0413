// Gives each nest of parallel loops that stores one element a schedule for a
// GPU. docs/opencl.md lists them, and each has a file of its own here.

#ifndef WEFT_TRANSFORMS_SCHEDULE_GPU_GRID_SCHEDULE_H_
#define WEFT_TRANSFORMS_SCHEDULE_GPU_GRID_SCHEDULE_H_

#include "ir/module.h"
#include "transforms/pass.h"

namespace weft {

// `schedule-grid(items=N, local=BYTES)` keeps within those limits of a group.
absl::Status ScheduleOnGrid(Module& module, const PassContext& context,
                            const PassOptions& options);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_GPU_GRID_SCHEDULE_H_
