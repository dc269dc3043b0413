// A nest around one reduction, with its loops sorted by their part in a
// product. Any other reduction has only batch loops and columns.

#ifndef WEFT_TRANSFORMS_SCHEDULE_PRODUCT_NEST_H_
#define WEFT_TRANSFORMS_SCHEDULE_PRODUCT_NEST_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "transforms/loop/loop_nest.h"

namespace weft {

class ProductNest {
 public:
  // The body's first statement binds the reduction, which becomes loops. There
  // is at least one loop around it.
  explicit ProductNest(LoopNest given);

  // The loops of the reduction.
  LoopNest Steps() const;
  void SetSteps(Stmt steps);
  // Runs `block` in registers, once for each iteration of `blocks`.
  void WaitInMemoryBetween(std::vector<Loop> blocks, const LoopNest& block);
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

#endif  // WEFT_TRANSFORMS_SCHEDULE_PRODUCT_NEST_H_
