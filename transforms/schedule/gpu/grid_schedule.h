// The schedules for a GPU, of nests of parallel loops that store one element:
//
//   for i { y[i] = reduce(k) { x[i, k] } }
//   =>
//   for i group_x {
//     for item item_x { partial[item] = the sum of its share of k }
//     add the partials in a tree, and store y[i]
//   }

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
