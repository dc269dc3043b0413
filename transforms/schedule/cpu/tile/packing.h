// Copies an operand of a product, decoded, into the order in which the register
// tiles read it:
//
//   for panel, k, j {
//     packed[panel, k, j] = f32(b[k, min(panel * 16 + j, n - 1)])
//   }

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_PACKING_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_PACKING_H_

#include <cstdint>
#include <vector>

#include "analysis/loops/reduction_nest.h"
#include "transforms/schedule/cpu/tile/axes.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// Whether `operand` follows from one constant buffer, so that its copy is made
// at compile time.
bool IsConstant(const Expr& operand, const Scheduler& scheduler);

// Whether the copy is safe, and no larger than what it is made from.
bool CanPack(const Expr& operand, const ReductionNest& nest,
             Scheduler& scheduler);

struct PackedOperand {
  // Reads the operand back from the copy.
  Load element;
  // Allocates and fills the copy. Null if that is done once for all blocks.
  Stmt prologue;
};

// The place of a column in the panels, until the builder has loops for it.
struct PanelPosition {
  Var panel = IndexVar("panel");
  Var column = IndexVar("column");
};

// Each of these takes the operand as it stands in the loops `k`.
class Packer {
 public:
  Packer(const ReductionNest& nest, const TileAxes& axes, List<Loop> k,
         Scheduler& scheduler)
      : nest_(nest), axes_(axes), k_(k), scheduler_(scheduler) {}

  PackedOperand CopyA(const Expr& a) const;
  PackedOperand CopyB(const Expr& b) const;
  PackedOperand CutBIntoPanels(const Expr& b, int64_t width,
                               const PanelPosition& position) const;

 private:
  // B's copy has the loops `before`, then those of `k` that it uses, then
  // `last`.
  PackedOperand PackB(const Expr& b, std::vector<Loop> before, const Loop& last,
                      const Expr& is_whole_panel) const;
  Stmt IfAnyTerm(const Expr& operand, Stmt fill) const;

  const ReductionNest& nest_;
  const TileAxes& axes_;
  List<Loop> k_;
  Scheduler& scheduler_;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_PACKING_H_
