#include "transforms/schedule/cpu/tile/builder.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/kernel_ops.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "target/instructions.h"
#include "transforms/loop/primitives/buffers.h"
#include "transforms/loop/primitives/jam.h"
#include "transforms/loop/primitives/partition.h"
#include "transforms/loop/primitives/unroll.h"
#include "transforms/schedule/cpu/tile/axes.h"
#include "transforms/schedule/cpu/tile/block_steps.h"
#include "transforms/schedule/cpu/tile/packing.h"
#include "transforms/schedule/cpu/tile/prefetches.h"
#include "transforms/schedule/cpu/tile/short_tiles.h"
#include "transforms/schedule/cpu/tile/staged_epilogue.h"

namespace weft {
namespace {

// Whether `part` stores to a buffer that `whole` does not allocate.
bool StoresOutside(const Stmt& part, const Stmt& whole) {
  return Any(part, [&](const Store& store) {
    return !Any(whole, [&](const Alloc& own) {
      return own.buffer() == store.buffer();
    });
  });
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
    if (plan_.k_unroll > 0) {
      k_ = BuildBlockSteps(nest_, axes_, plan_, position_, scheduler_, copies_);
    } else if (axes_.product != nullptr) {
      ReadOperands();
    }
    if (plan_.prefetches && plan_.b == Source::kInPlace &&
        axes_.product != nullptr)
      k_.set_body(Sequence(
          {PrefetchOfNextBlock(axes_.product->b.stored, k_.loops().back(),
                               plan_.k_block, axes_.column.var,
                               position_.panel * plan_.tile_columns,
                               plan_.tile_columns),
           k_.body()}));
    scheduler_.Simplify(k_);
    if (plan_.unrolls_k) k_.set_kind(k_.loops().back().var, ForKind::kUnrolled);
    if (plan_.lanes > 1 && !plan_.masked &&
        plan_.tile_rows * plan_.tile_vectors() > 1)
      epilogue_ = StageFunctions(epilogue_, scheduler_);
    has_stages_ = Contains<Alloc>(epilogue_);
    const Facts::Scope scope(scheduler_.facts());
    const Expr has_rows = axes_.rows.size() > 1 && !plan_.splits_rows
                              ? PrepareToJoinRows()
                              : Bool(true);
    const Stmt tiles = plan_.single_row ? TilesForAnyCount() : Tiles(plan_);
    return Sequence(
        {Sequence(copies_),
         Sequence(std::vector<Stmt>(extents_.begin(), extents_.end())),
         AsInt(has_rows) == 1 ? tiles : If(has_rows, tiles)});
  }

 private:
  Stmt TilesForAnyCount() {
    Plan single = plan_;
    single.tile_rows = single.m_block = 1;
    single.k_block = 0;
    single.b = Source::kPanels;
    single.short_tiles = false;
    return If(Eq(CountRows(), 1), Tiles(single), Tiles(plan_));
  }

  Expr CountRows() const {
    Expr rows = Index(1);
    for (const Loop& loop : loops_) {
      if (IsRow(loop)) rows = std::move(rows) * loop.extent;
    }
    return rows;
  }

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

    const std::optional<DotInstruction> dot =
        FindDotInstruction(scheduler_.target(), plan_.dot);
    const int group = dot ? dot->group() : 1;
    if (dot) {
      if (plan_.a == Source::kCopied)
        a = WithoutDetour(a, plan_.swaps_dot ? dot->second : dot->first);
      b = Narrowest(b, plan_.swaps_dot ? dot->first : dot->second,
                    scheduler_.facts());
    }

    const Packer packer(nest_, axes_, k, scheduler_);
    const auto use = [&](const PackedOperand& packed) {
      copies_.push_back(packed.prologue);
      panels_ = packed.buffer;
      return packed.element;
    };
    const bool stays_narrow =
        group == 1 && plan_.has_panels() &&
        IsNarrowWeight(product.b, axes_.column.var, scheduler_);
    Expr may_saturate;
    if (plan_.guards_dot) {
      may_saturate =
          use(packer.MarkLargePairs(b, plan_.tile_columns, position_));
      marks_ = panels_;
    }
    if (plan_.a == Source::kCopied) a = use(packer.CopyA(a, group));
    if (plan_.b == Source::kCopied) b = use(packer.CopyB(b));
    if (plan_.has_panels())
      b = use(
          stays_narrow
              ? packer.CutWeightsIntoPanels(b, plan_.tile_columns, position_)
              : packer.CutBIntoPanels(b, plan_.tile_columns, group, position_));

    if (!dot) {
      k_ = InBlocksOfWeights(LoopNest(k, Step(product.Scaled(Mul(a, b)))),
                             stays_narrow ? b : Expr());
      if (plan_.b == Source::kStaged) Stage(a, b, std::move(k));
      return;
    }
    std::vector<Expr> products;
    const Loop step = std::exchange(
        k.back(), {IndexVar("group"), CeilDiv(k.back().extent, group)});
    if (plan_.swaps_dot) std::swap(a, b);
    for (int i = 0; i < group; ++i)
      products.push_back(
          Substitute(Mul(CastTo(DType::kI32, a), CastTo(DType::kI32, b)),
                     step.var, (k.back().var * group) + i));
    Stmt body = Step(dot->Meaning(products));
    if (may_saturate)
      body = If(Not(Substitute(may_saturate, step.var, k.back().var * group)),
                body, Step(dot->Exact().Meaning(products)));
    k_ = LoopNest(std::move(k), std::move(body));
  }

  Stmt Step(const Expr& term) const {
    const Var& accumulator = axes_.lowered.accumulator;
    return Store(accumulator, {}, Add(Load(accumulator, {}), term));
  }

  // Splits the last loop where the scale of `weights` changes, and at each byte
  // of codes. Then a scale is loaded once, and the shifts are constants.
  static LoopNest InBlocksOfWeights(LoopNest k, const Expr& weights) {
    if (!weights) return k;
    const std::vector<int64_t> divisors =
        DivisorsOf(weights, k.loops().back().var);
    for (const int64_t divisor : std::views::reverse(divisors)) {
      const Loop last = k.loops().back();
      if (AsInt(last.extent) > divisor &&
          AsInt(FloorMod(last.extent, divisor)) == 0)
        k.set_kind(k.Split(last.var, divisor, Tail::kGuard).inner,
                   divisor <= 4 ? ForKind::kUnrolled : ForKind::kSerial);
    }
    return k;
  }

  // Prepares the decoding of one panel into a buffer, and a step that reads
  // that.
  void Stage(const Expr& a, const Expr& b, std::vector<Loop> k) {
    std::vector<Loop> order = k;
    order.push_back({position_.column, Index(plan_.tile_columns)});
    const Packing stage = Pack(b, order, "panel");
    LoopNest row({order.back()}, stage.fill.body());
    row.set_kind(position_.column, ForKind::kVectorized);
    LoopNest fill = InBlocksOfWeights(LoopNest(k, Instantiate(row.Build())), b);
    scheduler_.Simplify(fill);
    decoding_ = Sequence(
        {stage.storage,
         Scope(Instantiate(scheduler_.VectorizeMarked(fill.Build())))});
    staged_k_ = LoopNest(std::move(k),
                         Step(axes_.product->Scaled(Mul(a, stage.element))));
  }

  // Fused subscripts recombine only if the extents are single, positive terms.
  // This assumes that they are positive, and gives the test of it.
  Expr PrepareToJoinRows() {
    Facts& facts = scheduler_.facts();
    Expr has_rows = Bool(true);
    for (Loop& loop : loops_) {
      if (!IsRow(loop) || loop.extent.Is<IntConst>() ||
          (!scheduler_.blocks().empty() && axes_.rows.size() == 1))
        continue;
      if (!loop.extent.Is<Var>()) {
        const Var name = IndexVar("extent");
        facts.LearnShapes(TensorType(DType::kBool, {name}));
        extents_.emplace_back(name, std::exchange(loop.extent, name));
      }
      facts.Assume(Gt(loop.extent, 0));
      has_rows = And(std::move(has_rows), Gt(loop.extent, 0));
    }
    return has_rows;
  }

  struct KLoops {
    Stmt loops;
    // There are several K blocks, and between them the tile is in memory.
    bool spills = false;
  };

  KLoops BlockK(const Plan& plan, const Turn& turn) const {
    LoopNest block = plan.b == Source::kStaged ? *staged_k_ : k_;
    std::vector<Loop> blocks;
    if (plan.b == Source::kSwept) {
      block.Split(block.loops()[0].var, plan.k_block, Tail::kShorten);
      blocks = block.TakeOuter(1);
    } else if (plan.k_block > 0) {
      blocks = block.TakeBlocks(plan.k_block);
    }
    if (plan.prefetches && panels_ && plan.b != Source::kStaged) {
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

  // The outer loop that picks a group of columns within a row of the result, as
  // in a grouped convolution. Null if there is none.
  Var GroupOfColumns() const {
    const auto* store = StatementsOf(nest_.epilogue).back().TryAs<Store>();
    return store != nullptr && !axes_.outer.empty() && !axes_.rows.empty() &&
                   !store->indices().empty() && !plan_.splits_rows &&
                   Uses(store->indices().back(), axes_.outer.back().var)
               ? axes_.outer.back().var
               : Var();
  }

  // Blocks are equally tall, and so many that each thread has a few panels. If
  // that takes the call's sizes or threads, it appends a let.
  Expr TilesPerBlock(const Plan& plan, int64_t most, const Loop& tiles,
                     const Loop& panels, std::vector<Stmt>& lets) {
    constexpr int64_t kTasksPerThread = 4;
    constexpr int64_t kMostThreads = 64;
    Expr others = panels.extent;
    for (const Loop& loop : axes_.outer)
      others = std::move(others) * loop.extent;
    const bool has_tasks =
        !plan.threads ||
        AsInt(others * CeilDiv(tiles.extent, most)) >= kMostThreads * 2;
    if (most == 1 || plan.b == Source::kSwept || plan.splits_rows ||
        (has_tasks && EstimateTrips({tiles}, 0) > 0))
      return Index(most);
    Expr blocks = CeilDiv(tiles.extent, most);
    if (plan.threads)
      blocks =
          Max(blocks, CeilDiv((ThreadCount() - 1) * kTasksPerThread, others));
    const Let factor =
        scheduler_.BindFactor(CeilDiv(tiles.extent, blocks), most);
    lets.push_back(factor);
    return factor.var();
  }

  Stmt SumThenStore(const Stmt& k_loops) const {
    const Var& total = axes_.lowered.accumulator;
    const Var local("registers", total.type(), VarKind::kMutable);
    return Sequence(
        {Alloc(total),
         Scope(Sequence({Alloc(local), Store(local, {}, nest_.reduce.init()),
                         Substitute(k_loops, total, local),
                         Store(total, {}, Load(local, {}))}))});
  }

  Stmt Tiles(const Plan& plan) {
    const Turn turn;
    const TileRow place;
    KLoops k = BlockK(plan, turn);
    if (plan.short_tiles)
      k.loops = WithShortTiles(
          k.loops, ShortHeights(CountRows(), plan.tile_rows), place);
    // Sums that stayed in registers through a long function would be spilled
    // for the reduction too.
    const bool is_plain = !k.spills && plan.summation.order == SumOrder::kPlain;
    const Stmt sum = has_stages_ && is_plain
                         ? SumThenStore(k.loops)
                         : Sequence({axes_.lowered.start, k.loops});
    const bool ends_in_memory = has_stages_ || !is_plain;
    LoopNest nest(loops_, Sequence({sum, epilogue_}));
    const Var row = JoinRows(nest);

    // A clamp must come before a mask, which goes around the whole body.
    const bool is_padded = plan.has_panels();
    LoopNest::Parts columns;
    if (is_padded)
      columns = nest.Split(axes_.column.var, plan.tile_columns, Tail::kClamp);
    const Expr rows = nest.loop(row).extent;
    const auto [any_tile, tile_row] =
        nest.Split(row, plan.tile_rows, Tail::kClamp);
    if (!is_padded)
      columns = nest.Split(axes_.column.var, plan.tile_columns, Tail::kGuard);
    nest.set_body(Substitute(
        nest.body(), {{position_.panel, columns.outer},
                      {position_.column, columns.inner},
                      {place.row, tile_row},
                      {place.rows_left, rows - (any_tile * plan.tile_rows)}}));

    const auto [vector, lane] =
        nest.Split(columns.inner, plan.lanes, Tail::kGuard);
    const int64_t tiles = EvenFactor(nest.loop(any_tile).extent, plan.m_block);
    std::vector<Stmt> lets;
    const Expr tiles_per_block = TilesPerBlock(plan, tiles, nest.loop(any_tile),
                                               nest.loop(columns.outer), lets);
    const auto [m_block, tile] = nest.Split(any_tile, tiles_per_block);
    const int64_t panels =
        EvenFactor(nest.loop(columns.outer).extent, plan.n_block);
    const auto [n_block, panel] =
        nest.Split(columns.outer, panels, Tail::kShorten);
    nest.set_body(Substitute(
        nest.body(), {{turn.place, tile}, {turn.count, tiles_per_block}}));
    nest.MoveInnermost({m_block, n_block, panel, tile, tile_row, vector, lane});
    nest.set_kind(lane, ForKind::kVectorized);
    size_t outer_loops = axes_.outer.size() + 2;
    if (plan.splits_rows)
      outer_loops =
          axes_.outer.size() + axes_.rows.size() - (plan.m_block > 1 ? 0 : 1);
    // A group of channels takes a part of each line, so a block takes them all.
    if (const Var group = GroupOfColumns(); group && plan.b != Source::kStaged)
      nest.MoveInnermost({group, n_block, panel, tile, tile_row, vector, lane});
    if (plan.masked) nest.MoveInnermost({tile_row});
    if (plan.b == Source::kStaged) {
      std::vector<Loop> outer = nest.TakeOuter(outer_loops);
      Scheduler::ShareAmongThreads(nest, 0);
      nest = LoopNest(std::move(outer),
                      Sequence({Substitute(decoding_, position_.panel, n_block),
                                nest.Build()}));
    }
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
            return Jam(loop, Index(*TripCount(loop)), std::not_fn(is_in_tile),
                       marks_);
          if (k.spills && loop.var() == tile)
            return Jam(loop, Index(tiles), is_k_block);
          if (k.spills && loop.var() == panel)
            return Jam(loop, Index(panels), is_k_block);
          return loop;
        });
    // A tile that is in memory leaves through a loop, which keeps the code
    // small.
    const Stmt widened = WidenStagedFunctions(tiled, scheduler_);
    lets.push_back(Rewrite(widened, [&](For loop) -> Stmt {
      const bool leaves = (k.spills && Contains<Let>(loop)) ||
                          (ends_in_memory && loop.var() == tile_row &&
                           StoresOutside(loop, widened));
      const bool unrolls = loop.for_kind() == ForKind::kUnrolled ||
                           (is_in_tile(loop) && !leaves);
      return unrolls ? Unroll(std::move(loop)) : std::move(loop);
    }));
    return Sequence(lets);
  }

  const ReductionNest& nest_;
  const TileAxes axes_;
  const Plan& plan_;
  Scheduler& scheduler_;
  // The loops of the reduction, around one step of it.
  LoopNest k_;
  // The same for a staged plan, and what decodes a panel for it.
  std::optional<LoopNest> staged_k_;
  Stmt decoding_;
  Stmt epilogue_;
  bool has_stages_ = false;
  std::vector<Loop> loops_;
  // What stands before the tiles.
  std::vector<Stmt> copies_;
  std::vector<Let> extents_;
  Var panels_;
  Var marks_;
  PanelPosition position_;
};

}  // namespace

Stmt BuildTiles(const ReductionNest& nest, const Plan& plan,
                Scheduler& scheduler) {
  return TileBuilder(nest, plan, scheduler).Build();
}

}  // namespace weft
