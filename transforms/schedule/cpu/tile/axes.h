// The loops of a reduction, sorted by their part in a register tile.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_AXES_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_AXES_H_

#include <vector>

#include "analysis/loops/reduction_nest.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/loop_nest.h"
#include "transforms/loop/primitives/reductions.h"

namespace weft {

// A tile's vectors run along the innermost loop, and its rows are those of the
// contraction. Any other reduction, such as a pool, has tiles of one row.
struct TileAxes {
  // `nest` has at least one loop.
  explicit TileAxes(const ReductionNest& nest);

  // Whether A is the same in all columns, so that it is loaded by a broadcast.
  bool BroadcastsA() const {
    return product != nullptr && !Uses(product->a.value, column.var);
  }

  // The nest's contraction, if a tile can compute its terms as they are
  // written.
  const Contraction* product = nullptr;
  std::vector<Loop> outer;
  std::vector<Loop> rows;
  Loop column;
  LoweredReduction lowered;
  // Those loops of the reduction whose bounds are the same for every result.
  LoopNest k;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_AXES_H_
