#include "transforms/schedule/cpu/tile/builder.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "target/instructions.h"
#include "transforms/loop/primitives/buffers.h"
#include "transforms/loop/primitives/jam.h"
#include "transforms/loop/primitives/unroll.h"
#include "transforms/schedule/cpu/tile/axes.h"
#include "transforms/schedule/cpu/tile/packing.h"
#include "transforms/schedule/cpu/tile/prefetches.h"
#include "transforms/schedule/cpu/tile/staged_epilogue.h"

namespace weft {
namespace {

// A word that holds the next `dot.group()` values of `operand` along `k`, each
// as `dtype`. The variable of `k` now counts words. Zeros fill up the last one.
Expr InWords(const Expr& operand, const Loop& k, const DotInstruction& dot,
             DType dtype) {
  const DType bits = ByteWidth(dtype) == 1 ? DType::kU8 : DType::kU16;
  Expr word;
  for (int i = 0; i < dot.group(); ++i) {
    const Expr position = (k.var * dot.group()) + i;
    Expr element =
        Cast(DType::kI32, Cast(bits, Substitute(operand, k.var, position)));
    if (i > 0 && AsInt(FloorMod(k.extent, dot.group())) != 0)
      element = Conditional(Lt(position, k.extent), element,
                            Number(element.type(), 0));
    word = i == 0 ? element
                  : Binary(BinaryOp::kBitOr, word,
                           Binary(BinaryOp::kShiftLeft, element,
                                  Number(element.type(), i * BitWidth(bits))));
  }
  return word;
}

class TileBuilder {
 public:
  TileBuilder(const ReductionNest& nest, const Plan& plan, Scheduler& scheduler)
      : nest_(nest),
        axes_(nest),
        plan_(plan),
        scheduler_(scheduler),
        k_(axes_.k),
        epilogue_(Sequence({axes_.lowered.finish, nest.epilogue})),
        loops_(nest.loops) {}

  Stmt Build() {
    if (axes_.product != nullptr) ReadOperands();
    scheduler_.Simplify(k_);
    if (plan_.lanes > 1 && !plan_.masked &&
        plan_.tile_rows * plan_.tile_vectors() > 1)
      epilogue_ = StageFunctions(epilogue_, scheduler_);
    if (axes_.rows.size() > 1 && !plan_.splits_rows) NameRowExtents();
    const Stmt prologue = Sequence(
        {Sequence(copies_),
         Sequence(std::vector<Stmt>(extents_.begin(), extents_.end()))});
    if (!plan_.single_row) return Sequence({prologue, Tiles(plan_)});

    Plan single = plan_;
    single.tile_rows = single.m_block = 1;
    single.k_block = 0;
    Expr rows = Index(1);
    for (const Loop& loop : loops_) {
      if (IsRow(loop)) rows = std::move(rows) * loop.extent;
    }
    return Sequence({prologue, If(Eq(rows, 1), Tiles(single), Tiles(plan_))});
  }

 private:
  bool IsRow(const Loop& loop) const {
    return std::ranges::count(axes_.rows, loop.var, &Loop::var) > 0;
  }

  // Makes the copies that the plan asks for, and a step that reads from them.
  void ReadOperands() {
    const Contraction& product = *axes_.product;
    LoopNest operands(product.reduction,
                      Evaluate(Tuple({product.a.value, product.b.value})));
    scheduler_.Simplify(operands);
    std::vector<Loop> k = operands.loops();
    Expr a = operands.body().As<Evaluate>().value().As<Tuple>().items()[0];
    Expr b = operands.body().As<Evaluate>().value().As<Tuple>().items()[1];

    const std::vector<DotInstruction> dots =
        DotInstructionsOf(scheduler_.target());
    const auto dot = std::ranges::find(dots, plan_.dot, &DotInstruction::name);
    if (dot != dots.end()) {
      a = InWords(a, k.back(), *dot,
                  plan_.swaps_dot ? dot->second : dot->first);
      b = InWords(b, k.back(), *dot,
                  plan_.swaps_dot ? dot->first : dot->second);
      k.back().extent = CeilDiv(k.back().extent, dot->group());
    }

    const Packer packer(nest_, axes_, k, scheduler_);
    const auto use = [&](const PackedOperand& packed) {
      copies_.push_back(packed.prologue);
      return packed.element;
    };
    if (plan_.a == Source::kCopied) a = use(packer.CopyA(a));
    if (plan_.b == Source::kCopied) b = use(packer.CopyB(b));
    if (plan_.b == Source::kPanels) {
      b = use(packer.CutBIntoPanels(b, plan_.tile_columns, position_));
      panels_ = b.As<Load>().buffer().As<Var>();
    }

    if (plan_.swaps_dot) std::swap(a, b);
    const Expr term =
        dot != dots.end() ? dot->Meaning(a, b) : product.Scaled(Mul(a, b));
    const Var& accumulator = axes_.lowered.accumulator;
    k_ = LoopNest(std::move(k),
                  Store(accumulator, {}, Add(Load(accumulator, {}), term)));
  }

  // Fused subscripts recombine only if the extents are single terms.
  void NameRowExtents() {
    Facts& facts = scheduler_.facts();
    for (Loop& loop : loops_) {
      if (!IsRow(loop) || loop.extent.Is<IntConst>() || loop.extent.Is<Var>() ||
          !scheduler_.blocks().empty())
        continue;
      const Var name = IndexVar("extent");
      facts.LearnShapes(TensorType(DType::kBool, {name}));
      if (facts.ProveLess(Index(0), loop.extent)) facts.Assume(Gt(name, 0));
      extents_.emplace_back(name, std::exchange(loop.extent, name));
    }
  }

  struct KLoops {
    Stmt loops;
    // There are several K blocks, and between them the tile is in memory.
    bool spills = false;
  };

  KLoops BlockK(const Plan& plan, const Turn& turn) const {
    LoopNest block = k_;
    std::vector<Loop> blocks;
    if (plan.b == Source::kSwept) {
      block.Split(block.loops()[0].var, plan.k_block, Tail::kShorten);
      blocks = block.TakeOuter(1);
    } else if (plan.k_block > 0) {
      blocks = block.TakeBlocks(plan.k_block);
    }
    if (plan.prefetches) {
      const Stmt hint = PrefetchOfPanels(
          block, panels_,
          plan.m_block > 1 ? std::optional(turn) : std::nullopt);
      block.set_body(Sequence({hint, block.body()}));
    }
    const bool spills = !blocks.empty();
    const Var& accumulator = axes_.lowered.accumulator;
    if (plan.summation.order != SumOrder::kPlain)
      return {AddInBlocks(std::move(blocks), std::move(block), accumulator,
                          plan.summation),
              spills};
    const Stmt loops = block.Build();
    if (spills)
      return {LoopNest(std::move(blocks),
                       WithLocalCopy(loops, accumulator, "registers"))
                  .Build(),
              true};
    // With no loop left, a combiner's lets would stand among the tile's
    // statements.
    return {Contains<Let>(loops) && loops.Is<Seq>() ? Scope(loops) : loops};
  }

  // Moves the row loops inwards, and gives the one that tiles are cut from.
  Var JoinRows(LoopNest& nest) const {
    if (axes_.rows.empty()) {
      std::vector<Loop> loops = nest.loops();
      loops.push_back({IndexVar("row"), Index(1), ForKind::kParallel});
      nest = LoopNest(loops, nest.body());
      return loops.back().var;
    }
    nest.MoveInnermost(VariablesOf(axes_.rows));
    return plan_.splits_rows ? axes_.rows.back().var
                             : nest.Fuse(VariablesOf(axes_.rows));
  }

  Stmt Tiles(const Plan& plan) {
    const Turn turn;
    const KLoops k = BlockK(plan, turn);
    LoopNest nest(loops_, Sequence({axes_.lowered.start, k.loops, epilogue_}));
    const Var row = JoinRows(nest);

    // A clamp must come before a mask, which goes around the whole body.
    const bool is_padded = plan.b == Source::kPanels;
    LoopNest::Parts columns;
    if (is_padded)
      columns = nest.Split(axes_.column.var, plan.tile_columns, Tail::kClamp);
    const auto [any_tile, tile_row] =
        nest.Split(row, plan.tile_rows, Tail::kClamp);
    if (!is_padded)
      columns = nest.Split(axes_.column.var, plan.tile_columns, Tail::kGuard);
    nest.set_body(Substitute(nest.body(), {{position_.panel, columns.outer},
                                           {position_.column, columns.inner}}));

    const auto [vector, lane] =
        nest.Split(columns.inner, plan.lanes, Tail::kGuard);
    const int64_t tiles = EvenFactor(nest.loop(any_tile).extent, plan.m_block);
    const auto [m_block, tile] = nest.Split(any_tile, tiles, Tail::kShorten);
    const int64_t panels =
        EvenFactor(nest.loop(columns.outer).extent, plan.n_block);
    const auto [n_block, panel] =
        nest.Split(columns.outer, panels, Tail::kShorten);
    nest.set_body(Substitute(nest.body(),
                             {{turn.place, tile}, {turn.count, Index(tiles)}}));
    nest.MoveInnermost({m_block, n_block, panel, tile, tile_row, vector, lane});
    if (plan.masked) nest.MoveInnermost({tile_row});
    nest.set_kind(lane, ForKind::kVectorized);
    const size_t outer_loops =
        axes_.outer.size() + (plan.splits_rows ? axes_.rows.size() - 1 : 2);
    Scheduler::ShareAmongThreads(nest, plan.threads ? outer_loops : 0);

    // The tile's loops sink into the reduction, and keep their order: a row at
    // a time needs one broadcast register, where a column at a time would need
    // all.
    const auto is_in_tile = [&](const Stmt& stmt) {
      const auto* loop = stmt.TryAs<For>();
      return loop != nullptr &&
             (loop->var() == tile_row || loop->var() == vector);
    };
    const auto is_k_block = [&](const Stmt& inner) {
      return !inner.Is<Scope>() && !is_in_tile(inner) &&
             !(inner.Is<For>() && inner.As<For>().var() == tile);
    };
    const Stmt tiled = Rewrite(
        scheduler_.Flatten(nest.Build(), extents_), [&](For loop) -> Stmt {
          if (loop.var() == lane) {
            if (is_padded && !k.spills)
              loop.set_body(
                  WithEpiloguePrefetched(loop.body(), tile_row, scheduler_));
            return scheduler_.VectorizeMarked(std::move(loop));
          }
          if (is_in_tile(loop))
            return Jam(loop, *TripCount(loop), std::not_fn(is_in_tile));
          if (k.spills && loop.var() == tile)
            return Jam(loop, tiles, is_k_block);
          if (k.spills && loop.var() == panel)
            return Jam(loop, panels, is_k_block);
          return loop;
        });
    // A tile that is in memory leaves through a loop, which keeps the code
    // small.
    return Rewrite(
        WidenStagedFunctions(tiled, scheduler_), [&](For loop) -> Stmt {
          const bool unrolls =
              is_in_tile(loop) && (!k.spills || !Contains<Let>(loop));
          return unrolls ? Unroll(std::move(loop)) : std::move(loop);
        });
  }

  const ReductionNest& nest_;
  const TileAxes axes_;
  const Plan& plan_;
  Scheduler& scheduler_;
  // The loops of the reduction, around one step of it.
  LoopNest k_;
  Stmt epilogue_;
  std::vector<Loop> loops_;
  // What stands before the tiles.
  std::vector<Stmt> copies_;
  std::vector<Let> extents_;
  Var panels_;
  PanelPosition position_;
};

}  // namespace

Stmt BuildTiles(const ReductionNest& nest, const Plan& plan,
                Scheduler& scheduler) {
  return TileBuilder(nest, plan, scheduler).Build();
}

}  // namespace weft
