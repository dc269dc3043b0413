#include "transforms/schedule/cpu/tile/block_steps.h"

#include <cstdint>
#include <optional>

#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "target/instructions.h"
#include "transforms/schedule/cpu/tile/prefetches.h"

namespace weft {
namespace {

Stmt AddTo(const Var& accumulator, const Expr& term) {
  return Store(accumulator, {}, Add(Load(accumulator, {}), term));
}

// A byte holds the code of a step, and above it that of the same member of the
// next group.
Expr TwoCodesIn(const Var& byte, const Expr& b, const Var& step, int group) {
  const Expr first =
      (FloorDiv(byte, group) * (2 * group)) + FloorMod(byte, group);
  const Expr high = Substitute(b, step, first + group);
  return Binary(BinaryOp::kBitOr, Substitute(b, step, first),
                Binary(BinaryOp::kShiftLeft, high, Number(high.type(), 4)));
}

}  // namespace

LoopNest BuildBlockSteps(const ReductionNest& nest, const TileAxes& axes,
                         const Plan& plan, const PanelPosition& position,
                         Scheduler& scheduler, std::vector<Stmt>& copies) {
  const Contraction& product = *nest.contraction;
  const Loop& block = product.reduction.front();
  const Loop& step = product.reduction.back();
  const std::optional<DotInstruction> dot =
      FindDotInstruction(scheduler.target(), plan.dot);
  const int group = dot ? dot->group() : 1;
  const auto use = [&](const PackedOperand& packed) {
    copies.push_back(packed.prologue);
    return packed.element;
  };

  Expr a = product.a.value;
  if (plan.a == Source::kCopied)
    a = use(
        Packer(nest, axes, product.reduction, scheduler)
            .CopyA(WithoutDetour(a, plan.swaps_dot ? dot->second : dot->first),
                   group));

  Expr b = product.b.value;
  Loop stored = step;
  if (plan.nibbles) {
    stored = {IndexVar("byte"), FloorDiv(step.extent, 2)};
    b = TwoCodesIn(stored.var, WithoutDetour(b, DType::kU8), step.var, group);
  } else {
    const DType wanted = !dot             ? b.dtype()
                         : plan.swaps_dot ? dot->first
                                          : dot->second;
    b = Narrowest(b, wanted, scheduler.facts());
  }
  const std::vector<Loop> of_b = {block, stored};
  const PackedOperand codes =
      Packer(nest, axes, of_b, scheduler)
          .CutBIntoPanels(b, plan.tile_columns, group, position);
  b = use(codes);
  const Expr term = use(Packer(nest, axes, {&block, 1}, scheduler)
                            .CutWeightsIntoPanels(product.block_term->value,
                                                  plan.tile_columns, position));

  const Loop round = {IndexVar("round"), FloorDiv(step.extent, plan.k_unroll)};
  const auto product_at = [&](int64_t first, int member) {
    const Expr place = (round.var * plan.k_unroll) + (first + member);
    Expr code = Substitute(b, step.var, place);
    if (plan.nibbles)
      code = Nibble(Substitute(b, stored.var,
                               (round.var * (plan.k_unroll / 2)) +
                                   ((first / (2 * group) * group) + member)),
                    /*is_high=*/first / group % 2 == 1);
    const Expr lhs = CastTo(DType::kI32, Substitute(a, step.var, place));
    const Expr rhs = CastTo(DType::kI32, code);
    return plan.swaps_dot ? Mul(rhs, lhs) : Mul(lhs, rhs);
  };
  // Each group is a scope, which a tile's rows and vectors go through side by
  // side.
  const Var running("dot", TensorType(DType::kI32, {}), VarKind::kMutable);
  std::vector<Stmt> groups;
  for (int64_t first = 0; first < plan.k_unroll; first += group) {
    std::vector<Expr> products(group);
    for (int member = 0; member < group; ++member)
      products[member] = product_at(first, member);
    groups.push_back(
        Scope(AddTo(running, dot ? dot->Meaning(products) : products[0])));
  }
  const Stmt work = Sequence(
      {Alloc(running), Store(running, {}, Number(ScalarType(DType::kI32), 0)),
       LoopNest({round}, Sequence(groups)).Build(),
       AddTo(axes.lowered.accumulator,
             Substitute(term, product.block_term->dot, Load(running, {})))});
  return {{block},
          Sequence({plan.prefetches
                        ? PrefetchOfBlocks(work, block.var, position.panel)
                        : Stmt(),
                    work})};
}

}  // namespace weft
