#include "transforms/schedule/cpu/tile/axes.h"

#include <algorithm>

namespace weft {
namespace {

LoopNest FixedLoopsOf(const Stmt& loops, List<Loop> around) {
  return LoopNest::Of(loops, [&](const For& loop) {
    return std::ranges::none_of(around, [&](const Loop& outer) {
      return Uses(loop.begin(), outer.var) || Uses(loop.end(), outer.var);
    });
  });
}

}  // namespace

TileAxes::TileAxes(const ReductionNest& nest)
    : column(nest.loops.back()),
      lowered(nest.Binding()),
      k(FixedLoopsOf(lowered.loops, nest.loops)) {
  if (nest.contraction && !nest.contraction->is_regrouped &&
      Uses(nest.contraction->b.value, column.var)) {
    product = &*nest.contraction;
    rows = product->rows;
  }
  for (const Loop& loop : nest.loops) {
    if (loop.var != column.var &&
        std::ranges::count(rows, loop.var, &Loop::var) == 0)
      outer.push_back(loop);
  }
}

}  // namespace weft
