// A tile that overhangs the last row would repeat that row. With few rows this
// wastes much, so the innermost loop has versions for fewer of them:
//
//   if rows_left <= 2      { for k { if row < 2 { step } } }
//   else if rows_left <= 4 { for k { if row < 4 { step } } }
//   else                   { for k { step } }
//
// The tests of `row` fold away once its loop is inside and unrolled.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_SHORT_TILES_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_SHORT_TILES_H_

#include <cstdint>
#include <vector>

#include "ir/nodes.h"

namespace weft {

// These stand in until the builder has loops for them.
struct TileRow {
  Var row = IndexVar("row");
  Var rows_left = IndexVar("rows_left");
};

// The heights that are worth a version, for that many rows in all.
std::vector<int64_t> ShortHeights(const Expr& rows, int64_t tile_rows);

Stmt WithShortTiles(Stmt k_loops, List<int64_t> heights, const TileRow& tile);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_SHORT_TILES_H_
