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
#include "target/instructions.h"
#include "transforms/schedule/cpu/tile/axes.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// Whether `operand` follows from one constant buffer, so that its copy is made
// at compile time.
bool IsConstant(const Expr& operand, const Scheduler& scheduler);

// Whether B is decoded from constants, of which those that move with the
// reduction are narrower than it is.
bool IsNarrowWeight(const Contraction::Operand& b, const Var& column,
                    const Scheduler& scheduler);

// Whether `operand` may be read ahead of the nest, even if no result uses it.
bool IsSafeToCopy(const Expr& operand, const ReductionNest& nest,
                  Scheduler& scheduler);

// Whether the copy is safe, and no larger than what it is made from.
bool CanPack(const Contraction::Operand& operand, const ReductionNest& nest,
             Scheduler& scheduler);

// Whether A is stored as `dot` takes it, in whole groups.
bool IsStoredFor(const DotInstruction& dot, bool a_is_second,
                 const Contraction& product);

// `value` as `dtype`, which holds it.
Expr WithoutDetour(const Expr& value, DType dtype);

// An integer operand as the narrowest dtype that holds its values, and that
// `wanted` holds in turn.
Expr Narrowest(const Expr& operand, DType wanted, const Facts& facts);

struct PackedOperand {
  // Reads the operand back from the copy.
  Expr element;
  // Allocates and fills the copy. Null if that is done once for all blocks.
  Stmt prologue;
  // The copy that the tiles stream through.
  Var buffer;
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

  // The last loop of `k` is padded with zeros to a multiple of `group`.
  PackedOperand CopyA(const Expr& a, int group) const;
  PackedOperand CopyB(const Expr& b) const;
  // A column's elements for `group` steps lie side by side.
  PackedOperand CutBIntoPanels(const Expr& b, int64_t width, int group,
                               const PanelPosition& position) const;
  // Cuts each constant that B is decoded from into panels of its own. Codes of
  // 4 bits lie two to a byte, and a scale is kept once for its block.
  PackedOperand CutWeightsIntoPanels(const Expr& b, int64_t width,
                                     const PanelPosition& position) const;

  // For each panel and each group of four steps, whether a pair of B's elements
  // may saturate: whether their sum is larger than 128.
  PackedOperand MarkLargePairs(const Expr& b, int64_t width,
                               const PanelPosition& position) const;

 private:
  // `part` is in the loops `k`, and uses the nest's own column.
  PackedOperand Panels(Expr part, List<Loop> k, int64_t width,
                       const PanelPosition& position, const Loop& member) const;
  PackedOperand PanelsOfPart(const Expr& part, int64_t width,
                             const PanelPosition& position) const;
  // B's copy has the loops `before`, then those of `k` that it uses, then
  // `last`.
  PackedOperand PackB(const Expr& b, std::vector<Loop> before, List<Loop> k,
                      const Loop& last, const Expr& is_whole_panel) const;
  Stmt IfAnyTerm(const Expr& operand, Stmt fill) const;

  const ReductionNest& nest_;
  const TileAxes& axes_;
  List<Loop> k_;
  Scheduler& scheduler_;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_PACKING_H_
