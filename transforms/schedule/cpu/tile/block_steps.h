// The micro-kernel of a sum of blocks, for one result. With `vpmaddubsw`, codes
// of 4 bits and blocks of 32, a step of it is:
//
//   dot = 0
//   dot += a[block, 0..4] . low(codes[panel, block, 0, ..])
//   dot += a[block, 4..8] . high(codes[panel, block, 0, ..])
//   and so for the other three bytes
//   acc += f32(dot) * scales[panel, block, ..]

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_BLOCK_STEPS_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_BLOCK_STEPS_H_

#include <vector>

#include "analysis/loops/reduction_nest.h"
#include "transforms/schedule/cpu/tile/axes.h"
#include "transforms/schedule/cpu/tile/packing.h"
#include "transforms/schedule/plan.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// Gives the loop over the blocks, and appends what packs its operands to
// `copies`.
LoopNest BuildBlockSteps(const ReductionNest& nest, const TileAxes& axes,
                         const Plan& plan, const PanelPosition& position,
                         Scheduler& scheduler, std::vector<Stmt>& copies);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_BLOCK_STEPS_H_
