// A nest around one reduction, with its loops sorted by their part in a
// product. Any other reduction has only batch loops and columns.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_PRODUCT_NEST_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_PRODUCT_NEST_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "transforms/loop/primitives/blocked_sums.h"
#include "transforms/loop/primitives/loop_nest.h"

namespace weft {

class ProductNest {
 public:
  // The body's first statement binds the reduction, which becomes loops. There
  // is at least one loop around it.
  ProductNest(LoopNest given, bool strict_fp);

  // The loops of the reduction.
  LoopNest Steps() const;
  void SetSteps(Stmt steps);
  // Gives the steps their last form: `block` runs in registers, and the tile
  // waits in memory between the iterations of `blocks`, if there are any. A
  // long sum is cut into blocks of its own too. Neither the steps nor the
  // epilogue can be read afterwards.
  void FinishSteps(std::vector<Loop> blocks, LoopNest block);
  // What follows the steps.
  Stmt Epilogue() const;
  void SetEpilogue(Stmt epilogue);

  // The factor that varies along the columns and least along the rest, or null.
  Expr SharedFactor() const { return SharedFactorIn(Steps().body()); }
  Expr SharedFactorIn(const Stmt& step) const;
  // The load that it is under any cast, or null.
  Load SharedLoad() const;
  // Whether vectors of columns can be loaded whole.
  bool HasConsecutiveColumns(bool if_packed) const;

  LoopNest nest;
  Loop column;
  SumOrder order = SumOrder::kPlain;
  int64_t block_length = kSumBlock;
  // The loops along which the shared factor does not vary, and the others.
  std::vector<Loop> rows;
  std::vector<Var> batch;
  int64_t step_count = 1;
  // The other factor is the same in all columns.
  bool broadcasts_rows = false;
  // The size of its buffer.
  int64_t row_operand_bytes = 0;
  bool waits_in_memory = false;

 private:
  void FindSharedFactor();

  std::optional<size_t> shared_side_;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_PRODUCT_NEST_H_
