#include "transforms/schedule/cpu/tile/tiled_reduction.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <optional>
#include <utility>

#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/jam.h"
#include "transforms/loop/primitives/partition.h"
#include "transforms/loop/primitives/unroll.h"
#include "transforms/schedule/cpu/tile/cache_blocks.h"
#include "transforms/schedule/cpu/tile/staged_epilogue.h"

namespace weft {
namespace {

constexpr int64_t kMostStepsInOneRow = 64;

}  // namespace

TiledReduction::TiledReduction(LoopNest nest, int lanes, Scheduler& scheduler)
    : scheduler_(scheduler),
      given_(nest),
      product_(std::move(nest), scheduler.context().strict_fp),
      lanes_(lanes),
      sweeps_(ShouldSweep(product_, lanes, scheduler)),
      packs_(!sweeps_ && ShouldPack(product_, scheduler)),
      pads_columns_(packs_ && product_.broadcasts_rows) {}

bool TiledReduction::KeepsStrictOrder() const {
  return product_.order != SumOrder::kAsDefined ||
         CanAddAsDefined(
             StatementsOf(given_.body())[0].As<Let>().value().As<Reduce>(),
             product_.Steps().loops().size());
}

void TiledReduction::AddInBlocksOf(int64_t length) {
  if (product_.step_count > length) product_.order = SumOrder::kAnyBlocks;
  product_.block_length = length;
}

// Leaves a multiple of `width` columns, and gives the loops for the rest.
Stmt TiledReduction::PeelColumns(int64_t width) {
  const int64_t columns = AsInt(product_.column.extent).value_or(0);
  const int64_t whole = columns - (columns % width);
  if (whole == columns) return {};
  product_.column.extent = Index(whole);
  product_.nest = PieceOf(product_.nest, Index(0), product_.column.extent);
  LoopNest rest = PieceOf(given_, Index(whole), Index(columns - whole));
  TiledReduction tiles(std::move(rest), lanes_, scheduler_);
  tiles.product_.order = product_.order;
  tiles.product_.block_length = product_.block_length;
  return Scope(tiles.Build());
}

// A tile across the rows of an image of symbolic size divides for each of its
// own rows, which a short reduction cannot repay.
bool TiledReduction::ShouldFuseRows() const {
  const auto is_symbolic = [](const Loop& loop) {
    return !loop.extent.Is<IntConst>();
  };
  return product_.step_count > kMostStepsInOneRow || product_.rows.size() < 2 ||
         streams_ || sweeps_ || !is_symbolic(product_.rows.back()) ||
         !is_symbolic(product_.rows[product_.rows.size() - 2]);
}

// Fused subscripts recombine only if the extents are single terms.
void TiledReduction::NameRowExtents() {
  std::vector<Loop> loops = product_.nest.loops();
  for (Loop& loop : loops) {
    if (loop.extent.Is<IntConst>() || loop.extent.Is<Var>() ||
        !scheduler_.blocks().empty() ||
        std::ranges::count(product_.rows, loop.var, &Loop::var) == 0)
      continue;
    const Var name = IndexVar("extent");
    scheduler_.facts().LearnShapes(TensorType(DType::kBool, {name}));
    if (scheduler_.facts().ProveLess(Index(0), loop.extent))
      scheduler_.facts().Assume(Gt(name, 0));
    extents_.emplace_back(name, std::exchange(loop.extent, name));
  }
  product_.nest = LoopNest(std::move(loops), product_.nest.body());
}

// Gives the loops for the columns that the tiles leave.
Stmt TiledReduction::ChooseTile() {
  const bool is_fixed = product_.column.extent.Is<IntConst>();
  // A length that is not known is more often a multiple of 32 than of 48.
  const auto columns = [&] { return EstimateTrips({product_.column}, 256); };
  Stmt rest;
  if (!pads_columns_ &&
      (!HasConsecutiveColumns() || (!is_fixed && columns() < lanes_))) {
    lanes_ = 1;
  } else if (!pads_columns_ && !sweeps_ && is_fixed) {
    // Narrower vectors take what is left, since a mask would slow every step.
    lanes_ = static_cast<int>(std::bit_floor(
        static_cast<uint64_t>(std::clamp<int64_t>(columns(), 1, lanes_))));
    rest = PeelColumns(lanes_);
  }
  masks_columns_ = !pads_columns_ && !sweeps_ && lanes_ > 1 &&
                   AsInt(FloorMod(product_.column.extent, lanes_)) != 0;
  const int64_t vectors =
      is_fixed || pads_columns_ ? (columns() + lanes_ - 1) / lanes_ : 1;
  tile_ = ChooseRegisterTile(
      scheduler_.target(), EstimateTrips(product_.rows, kTypicalExtent),
      sweeps_ ? 4 : vectors, /*must_divide=*/!pads_columns_);
  scheduler_.context().Remark(product_.nest.body().span(), "register tile of ",
                              tile_.rows, " by ", tile_width(),
                              packs_ ? ", packed" : "");
  return sweeps_ ? PeelColumns(tile_width()) : rest;
}

// Gives the one loop that the tiles' rows are taken from.
Var TiledReduction::JoinRows() {
  if (product_.rows.empty()) {
    std::vector<Loop> loops = product_.nest.loops();
    loops.push_back({IndexVar("row"), Index(1), ForKind::kParallel});
    product_.nest = LoopNest(loops, product_.nest.body());
    return loops.back().var;
  }
  product_.nest.MoveInnermost(VariablesOf(product_.rows));
  if (!ShouldFuseRows()) {
    outer_rows_ = product_.rows.size() - 1;
    return product_.rows.back().var;
  }
  if (product_.rows.size() > 1) NameRowExtents();
  return product_.nest.Fuse(VariablesOf(product_.rows));
}

Stmt TiledReduction::Build() {
  operations_ = scheduler_.EstimateElements(product_.nest.loops()) *
                std::min<int64_t>(product_.step_count, 1 << 30) / lanes_;
  const Stmt rest = ChooseTile();
  streams_ = pads_columns_ && StreamsPanels(product_, lanes_, scheduler_);
  if (packs_ && !pads_columns_) {
    packed_ = PackSharedFactor(product_, product_.batch, product_.column.var,
                               scheduler_);
  }
  if (lanes_ > 1 && !masks_columns_ && tile_.rows * tile_.vectors > 1) {
    product_.SetEpilogue(StageFunctions(product_.Epilogue(), scheduler_));
  }
  const int64_t most_tiles =
      streams_
          ? TilesPerBlock(product_, tile_.rows, lanes_, scheduler_.target())
          : (sweeps_ ? kMostRowsToSweep : 1);
  const Var row = JoinRows();
  // A mask goes around the whole body, so it must come after the rows' clamp.
  LoopNest::Parts columns_of;
  if (pads_columns_) {
    columns_of =
        product_.nest.Split(product_.column.var, tile_width(), Tail::kClamp);
    std::vector<Var> before = product_.batch;
    before.push_back(columns_of.outer);
    packed_ = PackSharedFactor(product_, before, columns_of.inner, scheduler_);
  }
  Stmt prologue = Sequence({rest, packed_.prologue});
  for (const Let& extent : extents_) prologue = Sequence({prologue, extent});
  const Expr row_count = product_.nest.loop(row).extent;
  if (!streams_ || row_count.Is<IntConst>() || !scheduler_.blocks().empty())
    return Sequence({prologue, BuildTiles(row, columns_of, most_tiles)});
  // A decoder's step has one row, and a whole tile could not keep up with
  // memory.
  TiledReduction single = *this;
  single.tile_.rows = 1;
  return Sequence(
      {prologue, If(Eq(row_count, 1), single.BuildTiles(row, columns_of, 1),
                    BuildTiles(row, columns_of, most_tiles))});
}

Stmt TiledReduction::BuildTiles(const Var& row, LoopNest::Parts columns_of,
                                int64_t most_tiles) {
  const Turn turn;
  if (streams_) {
    BlockStepsToStream(
        product_,
        {packed_.buffer, tile_width(),
         int64_t{tile_.vectors} * scheduler_.target().vector_bytes},
        most_tiles > 1 ? std::optional(turn) : std::nullopt, scheduler_);
  } else if (!sweeps_ && product_.order != SumOrder::kPlain) {
    LoopNest steps = product_.Steps();
    scheduler_.Simplify(steps);
    product_.FinishSteps({}, std::move(steps));
  }
  const int64_t most_panels =
      sweeps_ ? BlockStepsToSweep(product_, tile_width()) : 1;
  const auto [any_tile, tile_row] =
      product_.nest.Split(row, tile_.rows, Tail::kClamp);
  if (!pads_columns_) {
    columns_of =
        product_.nest.Split(product_.column.var, tile_width(), Tail::kGuard);
  }
  const auto [vector, lane] =
      product_.nest.Split(columns_of.inner, lanes_, Tail::kGuard);
  const int64_t tiles =
      EvenFactor(product_.nest.loop(any_tile).extent, most_tiles);
  const auto [block, tile] =
      product_.nest.Split(any_tile, tiles, Tail::kShorten);
  const int64_t panels =
      EvenFactor(product_.nest.loop(columns_of.outer).extent, most_panels);
  const auto [sweep, panel] =
      product_.nest.Split(columns_of.outer, panels, Tail::kShorten);
  product_.nest.MoveInnermost(
      {block, sweep, panel, tile, tile_row, vector, lane});
  if (streams_ && most_tiles > 1) {
    product_.nest.set_body(
        Substitute(product_.nest.body(),
                   {{turn.place, tile}, {turn.count, Index(tiles)}}));
  }
  if (masks_columns_) product_.nest.MoveInnermost({tile_row});
  product_.nest.set_kind(lane, ForKind::kVectorized);
  scheduler_.Parallelize(
      product_.nest,
      product_.batch.size() + (outer_rows_ > 0 ? outer_rows_ : 2), operations_);

  // The tile's loops sink into the steps, and keep their order: a row at a time
  // needs one broadcast register, where a column at a time would need them all.
  const auto is_in_tile = [&](const Stmt& stmt) {
    const auto* loop = stmt.TryAs<For>();
    return loop != nullptr &&
           (loop->var() == tile_row || loop->var() == vector);
  };
  const Stmt tiled = Rewrite(
      scheduler_.Flatten(product_.nest.Build(), extents_),
      [&](For loop) -> Stmt {
        if (loop.var() == lane) {
          if (pads_columns_ && !product_.waits_in_memory)
            loop.set_body(WithEpiloguePrefetched(loop.body(), tile_row,
                                                 scheduler_.target()));
          return scheduler_.VectorizeMarked(std::move(loop));
        }
        if (is_in_tile(loop)) {
          return Jam(loop, *TripCount(loop), std::not_fn(is_in_tile));
        }
        if (!product_.waits_in_memory ||
            (loop.var() != tile && loop.var() != panel))
          return loop;
        return Jam(loop, loop.var() == tile ? tiles : panels,
                   [&](const Stmt& inner) {
                     return !inner.Is<Scope>() && !is_in_tile(inner) &&
                            !(inner.Is<For>() && inner.As<For>().var() == tile);
                   });
      });
  // A tile that waits in memory leaves through a loop, which keeps the code
  // small.
  return Rewrite(
      WidenStagedFunctions(tiled, scheduler_), [&](For loop) -> Stmt {
        const bool unrolls = is_in_tile(loop) && (!product_.waits_in_memory ||
                                                  !Contains<Let>(loop));
        return unrolls ? Unroll(std::move(loop)) : std::move(loop);
      });
}

}  // namespace weft
