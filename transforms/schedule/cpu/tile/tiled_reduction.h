// Builds the loops of a reduction around a register tile. For a product,
// outermost first: batch, block of rows, panel of columns, block of the
// reduction, tile, the rest of the reduction, and the unrolled tile. The factor
// that the rows share is packed panel by panel.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_TILED_REDUCTION_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_TILED_REDUCTION_H_

#include <cstdint>
#include <vector>

#include "ir/nodes.h"
#include "transforms/loop/primitives/loop_nest.h"
#include "transforms/schedule/cpu/tile/pack_factor.h"
#include "transforms/schedule/cpu/tile/product_nest.h"
#include "transforms/schedule/cpu/tile/register_tile.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

class TiledReduction {
 public:
  // The body's first statement binds the reduction. There is at least one loop.
  TiledReduction(LoopNest nest, int lanes, Scheduler& scheduler);

  // Whether the tile's vectors can be loaded whole.
  bool HasConsecutiveColumns() const {
    return product_.HasConsecutiveColumns(packs_);
  }
  // False for a strict sum whose defined order the tiles cannot follow.
  bool KeepsStrictOrder() const;
  // Adds in shorter blocks than a sum needs by itself. Floats must not be
  // strict.
  void AddInBlocksOf(int64_t length);
  // Call it once.
  Stmt Build();

 private:
  int64_t tile_width() const { return int64_t{tile_.vectors} * lanes_; }
  Stmt ChooseTile();
  Var JoinRows();
  Stmt PeelColumns(int64_t width);
  bool ShouldFuseRows() const;
  void NameRowExtents();
  Stmt BuildTiles(const Var& row, LoopNest::Parts columns_of,
                  int64_t most_tiles);

  Scheduler& scheduler_;
  LoopNest given_;
  ProductNest product_;
  int lanes_;
  // The shared factor is read in place, a few of its rows at a time.
  bool sweeps_;
  bool packs_;
  // Packed panels can be padded. Any other operand is peeled or masked.
  bool pads_columns_;
  PackedFactor packed_;
  RegisterTile tile_;
  bool masks_columns_ = false;
  bool streams_ = false;
  // How many row loops stay around the tiles.
  size_t outer_rows_ = 0;
  std::vector<Let> extents_;
  int64_t operations_ = 0;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_TILED_REDUCTION_H_
