// Chooses the plan of a reduction from its loops and the target. Every decision
// about register tiles, packing and cache blocks is made here.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_CHOOSER_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_CHOOSER_H_

#include <cstdint>

#include "analysis/loops/reduction_nest.h"
#include "transforms/schedule/plan.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// With fewer rows than this, a copy at run time costs more than it saves.
inline constexpr int64_t kLeastRowsToCopy = 8;

// Any plan but Winograd's.
Plan ChoosePlan(const ReductionNest& nest, Scheduler& scheduler);

// A plan with a register tile. `nest` has at least one loop.
Plan ChooseTilePlan(const ReductionNest& nest, Summation summation,
                    Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_CHOOSER_H_
