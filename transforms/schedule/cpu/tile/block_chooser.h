// Chooses the plan of a sum of blocks: see `Contraction::OfBlocks`.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_BLOCK_CHOOSER_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_BLOCK_CHOOSER_H_

#include <optional>

#include "analysis/loops/reduction_nest.h"
#include "transforms/schedule/plan.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// Nothing unless B is weights that can be cut into panels.
std::optional<Plan> ChooseBlockPlan(const ReductionNest& nest,
                                    Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_BLOCK_CHOOSER_H_
