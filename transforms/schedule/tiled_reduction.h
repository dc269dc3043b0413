// Builds the loops of a reduction around a register tile. For a product,
// outermost first: batch, block of rows, panel of columns, block of the
// reduction, tile, the rest of the reduction, and the unrolled tile. The factor
// that the rows share is packed panel by panel.

#ifndef WEFT_TRANSFORMS_SCHEDULE_TILED_REDUCTION_H_
#define WEFT_TRANSFORMS_SCHEDULE_TILED_REDUCTION_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/nodes.h"
#include "transforms/loop/loop_nest.h"
#include "transforms/schedule/register_tile.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

class TiledReduction {
 public:
  // The body's first statement binds the reduction. There is at least one loop.
  TiledReduction(LoopNest nest, int lanes, Scheduler& scheduler);

  // Whether the tile's vectors can be loaded whole.
  bool HasConsecutiveColumns() const;
  // Call it once.
  Stmt Build();

 private:
  LoopNest Steps() const;
  void SetSteps(Stmt steps);
  Expr SharedFactor() const;
  void FindSharedFactor();
  bool ShouldSweep() const;
  Stmt PeelColumns(int64_t width);
  // Gives the most panels that one sweep should cover.
  int64_t BlockStepsToSweep();
  bool ShouldFuseRows() const;
  void NameRowExtents();
  bool ShouldPack();
  Stmt PackSharedFactor(List<Var> before, List<Var> after);
  int64_t TilesPerBlock() const;
  bool StreamsPanels() const;
  void BlockSteps(bool has_many_tiles);
  void WaitInMemoryBetween(std::vector<Loop> blocks, const LoopNest& block);
  Stmt PrefetchesIn(const LoopNest& block, bool has_many_tiles) const;
  Stmt BuildTiles(const Var& row, LoopNest::Parts columns_of,
                  int64_t most_tiles);

  Scheduler& scheduler_;
  LoopNest given_;
  LoopNest nest_;
  int lanes_;
  Loop column_;
  std::vector<Loop> rows_;
  // How many of them stay loops around the tiles.
  size_t outer_rows_ = 0;
  // The loops along which both factors vary.
  std::vector<Var> batch_;
  // Which operand of the product varies along the columns and least along the
  // rest.
  std::optional<size_t> shared_side_;
  // The other operand is the same in all columns.
  bool broadcasts_rows_ = false;
  // The shared factor is read in place, a few of its rows at a time.
  bool sweeps_ = false;
  bool packs_ = false;
  int64_t steps_ = 1;
  // The size of the other operand's buffer.
  int64_t row_operand_bytes_ = 0;
  RegisterTile tile_;
  bool pads_columns_ = false;
  bool masks_columns_ = false;
  bool streams_ = false;
  bool waits_in_memory_ = false;
  int64_t operations_ = 0;
  Var packed_;
  std::vector<Let> extents_;
  // For prefetches: a tile's place in its block, and the number of places.
  Var turn_ = IndexVar("turn");
  Var turns_ = IndexVar("turns");
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_TILED_REDUCTION_H_
