#include "transforms/schedule/tiled_reduction.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "transforms/loop/buffers.h"
#include "transforms/loop/jam.h"
#include "transforms/loop/reductions.h"
#include "transforms/loop/strides.h"
#include "transforms/loop/unroll.h"

namespace weft {
namespace {

// Where `LowerReduction` puts the accumulator and the loops.
constexpr size_t kAccumulatorAt = 0;
constexpr size_t kStepsAt = 2;

// With fewer rows than this, packing at run time costs more than it saves.
constexpr int64_t kLeastRowsToPack = 8;
constexpr int64_t kLeastTilesPerBlock = 8;
constexpr int64_t kMostTilesPerBlock = 32;
// A shorter block would spend too long moving the tile in and out of registers.
constexpr int64_t kLeastStepsPerBlock = 128;

// The largest factor up to `most` that cuts `extent` into even parts.
int64_t EvenFactor(const Expr& extent, int64_t most) {
  const std::optional<int64_t> known = AsInt(extent);
  if (!known || *known == 0) return most;
  const int64_t parts = ((*known - 1) / most) + 1;
  return ((*known - 1) / parts) + 1;
}

// The load that `factor` is, under any cast.
const Load* LoadOf(const Expr& factor) {
  return (factor.Is<Cast>() ? factor.As<Cast>().value() : factor).TryAs<Load>();
}

// The product that the innermost statement of a lowered sum adds, or null.
const Mul* ProductIn(const Stmt& step) {
  const auto* sum =
      step.Is<Store>() ? step.As<Store>().value().TryAs<Add>() : nullptr;
  return sum != nullptr ? sum->rhs().TryAs<Mul>() : nullptr;
}

std::vector<Var> VariablesOf(List<Loop> loops) {
  std::vector<Var> vars;
  for (const Loop& loop : loops) vars.push_back(loop.var);
  return vars;
}

}  // namespace

TiledReduction::TiledReduction(LoopNest nest, int lanes, Scheduler& scheduler)
    : scheduler_(scheduler),
      nest_(std::move(nest)),
      lanes_(lanes),
      column_(nest_.loops().back()) {
  const List<Stmt> body = StatementsOf(nest_.body());
  nest_.set_body(
      Sequence({LowerReduction(body[0].As<Let>()), Sequence(body.subspan(1))}));
  steps_ = EstimateTrips(Steps().loops(), kTypicalExtent);
  FindSharedFactor();
  for (const Loop& loop : nest_.loops()) {
    if (loop.var == column_.var) continue;
    if (shared_side_ && !Uses(SharedFactor(), loop.var)) {
      rows_.push_back(loop);
    } else {
      batch_.push_back(loop.var);
    }
  }
  packs_ = shared_side_ && ShouldPack();
}

LoopNest TiledReduction::Steps() const {
  const std::vector<Loop>& around = nest_.loops();
  return LoopNest::Of(
      StatementsOf(nest_.body())[kStepsAt], [&](const For& loop) {
        return std::ranges::none_of(around, [&](const Loop& outer) {
          return Uses(loop.begin(), outer.var) || Uses(loop.end(), outer.var);
        });
      });
}

void TiledReduction::SetSteps(Stmt steps) {
  std::vector<Stmt> body(StatementsOf(nest_.body()).begin(),
                         StatementsOf(nest_.body()).end());
  body[kStepsAt] = std::move(steps);
  nest_.set_body(Sequence(body));
}

Expr TiledReduction::SharedFactor() const {
  return ProductIn(Steps().body())
      ->children()[shared_side_.value_or(0)]
      .As<Expr>();
}

void TiledReduction::FindSharedFactor() {
  const LoopNest steps = Steps();
  const Mul* const product = ProductIn(steps.body());
  if (product == nullptr) return;
  ptrdiff_t fewest = std::ssize(nest_.loops()) + 1;
  for (const size_t side : {1, 0}) {
    const Expr& factor = product->children()[side].As<Expr>();
    const Expr& other = product->children()[1 - side].As<Expr>();
    const ptrdiff_t loops_used = std::ranges::count_if(
        nest_.loops(),
        [&](const Loop& loop) { return Uses(factor, loop.var); });
    if (!Uses(factor, column_.var) || loops_used >= fewest) continue;
    fewest = loops_used;
    shared_side_ = side;
    broadcasts_rows_ = !Uses(other, column_.var);
    const Load* const load = LoadOf(other);
    const std::optional<int64_t> elements =
        load != nullptr ? AsInt(Product(DimsOf(load->buffer()))) : std::nullopt;
    row_operand_bytes_ =
        std::min(elements.value_or(INT64_MAX), int64_t{1} << 50) *
        ByteWidth(other.dtype());
  }
}

bool TiledReduction::ShouldPack() {
  const Expr factor = SharedFactor();
  const Load* const load = LoadOf(factor);
  if (load == nullptr || load->predicate() || Contains<Checked>(factor)) {
    return false;
  }
  if (const Var& buffer = load->buffer().As<Var>(); buffer.is_mutable()) {
    // Only a plain copy may be of unwritten elements.
    const Site& site = scheduler_.site();
    const Storage storage = site.StorageOf(buffer);
    const Var& result = StatementsOf(nest_.body()).back().As<Store>().buffer();
    if (!factor.Is<Load>() || storage.may_be_absent ||
        storage.root == site.StorageOf(result).root)
      return false;
  }
  if (!scheduler_.IsConstant(load->buffer()) &&
      EstimateTrips(rows_, kTypicalExtent) < kLeastRowsToPack) {
    return false;
  }
  // Packing reads the factor even if there is no row to use it.
  Facts& facts = scheduler_.facts();
  const Facts::Scope scope(facts);
  Expr packed_size = Index(1);
  for (LoopNest nest : {nest_, Steps()}) {
    scheduler_.Simplify(nest);
    for (const Loop& loop : nest.loops()) {
      if (!Uses(factor, loop.var)) continue;
      facts.LearnRange(loop.var, Index(0), loop.extent);
      packed_size = std::move(packed_size) * loop.extent;
    }
  }
  // A sliding window would be copied once for each of its positions.
  const List<Expr> dims = DimsOf(load->buffer());
  return facts.ProveLessOrEqual(packed_size, Product(dims)) &&
         std::ranges::equal(load->indices(), dims,
                            [&](const Expr& index, const Expr& extent) {
                              return facts.ProveInRange(index, extent);
                            });
}

bool TiledReduction::HasConsecutiveColumns() const {
  const LoopNest steps = Steps();
  const Node unpacked =
      packs_ ? ProductIn(steps.body())->children()[1 - shared_side_.value_or(0)]
             : Node(steps.body());
  return StridesAlong(unpacked, column_.var).scattered == 0;
}

// Lays the shared factor out by `before`, the steps that it depends on, and
// `after`.
Stmt TiledReduction::PackSharedFactor(List<Var> before, List<Var> after) {
  LoopNest steps = Steps();
  scheduler_.Simplify(steps);
  const Expr factor =
      ProductIn(steps.body())->children()[shared_side_.value_or(0)].As<Expr>();
  std::vector<Loop> order;
  for (const Var& var : before) order.push_back(nest_.loop(var));
  for (const Loop& step : steps.loops()) {
    if (Uses(factor, step.var)) order.push_back(step);
  }
  for (const Var& var : after) order.push_back(nest_.loop(var));

  Packing packing = Pack(factor, order, "packed");
  steps.set_body(Rewrite(steps.body(), Before{[&](const Expr& expr) {
                           return expr == factor ? packing.element : Expr();
                         }}));
  SetSteps(steps.Build());
  LoopNest& fill = packing.fill;
  const int64_t elements = EstimateTrips(fill.loops(), kTypicalExtent);
  const bool at_run_time = !scheduler_.IsConstant(LoadOf(factor)->buffer());
  if (at_run_time && broadcasts_rows_) {
    // Whole panels need no clamp, and so are copied a vector at a time.
    const Expr is_whole =
        Le((before.back() + 1) * (tile_.vectors * lanes_), column_.extent);
    const Loop within = fill.loops().back();
    const Stmt copy =
        For(within.var, within.extent, fill.body(), ForKind::kVectorized);
    fill = LoopNest(
        {fill.loops().begin(), fill.loops().end() - 1},
        If(is_whole, copy, For(within.var, within.extent, fill.body())));
  }
  scheduler_.Parallelize(fill, before.size(), elements / lanes_);
  return Sequence({packing.storage, Scope(scheduler_.VectorizeMarked(
                                        scheduler_.Flatten(fill.Build())))});
}

// If all the panels fit in the second-level cache, each tile of rows sweeps
// them. Otherwise a block of rows stays there, and each panel is fetched once
// for it.
int64_t TiledReduction::TilesPerBlock() const {
  const int64_t budget = scheduler_.target().l2_bytes / 2;
  const int64_t element_bytes = scheduler_.target().vector_bytes / lanes_;
  const int64_t rows = EstimateTrips(rows_, kTypicalExtent);
  if (!packs_ || !broadcasts_rows_ || rows <= tile_.rows ||
      steps_ * EstimateTrips({column_}, kTypicalExtent) <=
          budget / element_bytes) {
    return 1;
  }
  // The rows of a convolution overlap, and take less room than their length.
  const int64_t row_bytes = std::max<int64_t>(
      1, std::min(steps_ * element_bytes, row_operand_bytes_ / rows));
  return std::clamp(budget / (row_bytes * tile_.rows), kLeastTilesPerBlock,
                    kMostTilesPerBlock);
}

// Cuts the steps into blocks whose part of a panel stays in the first-level
// cache. Between blocks, the tile waits in memory.
void TiledReduction::BlockSteps() {
  const int64_t step_bytes =
      int64_t{tile_.vectors} * scheduler_.target().vector_bytes;
  int64_t room = std::max(kLeastStepsPerBlock,
                          scheduler_.target().l1_bytes / 2 / step_bytes);
  LoopNest steps = Steps();
  scheduler_.Simplify(steps);
  size_t outer = steps.loops().size();
  for (; outer > 0; --outer) {
    const Loop loop = steps.loops()[outer - 1];
    const int64_t extent =
        std::max<int64_t>(1, EstimateTrips({loop}, INT64_MAX));
    if (extent <= room) {
      room /= extent;
      continue;
    }
    if (room > 1) {
      steps.Split(loop.var, EvenFactor(loop.extent, room), Tail::kShorten);
    }
    break;
  }
  const auto middle = steps.loops().begin() + static_cast<ptrdiff_t>(outer);
  const Stmt block =
      LoopNest({middle, steps.loops().end()}, steps.body()).Build();
  const Var accumulator =
      StatementsOf(nest_.body())[kAccumulatorAt].As<Alloc>().buffer();
  SetSteps(LoopNest({steps.loops().begin(), middle},
                    WithLocalCopy(block, accumulator, "registers"))
               .Build());
}

Stmt TiledReduction::Build() {
  const int64_t rows = EstimateTrips(rows_, kTypicalExtent);
  const int64_t columns = EstimateTrips({column_}, kTypicalExtent);
  const int64_t operations =
      EstimateTrips(nest_.loops(), kTypicalExtent) * steps_ / lanes_;
  // Packed panels can be padded. Any other operand has to be read under a mask.
  const bool pads_columns = packs_ && broadcasts_rows_;
  if (!pads_columns && (columns < lanes_ || !HasConsecutiveColumns())) {
    lanes_ = 1;
  }
  const bool masks_columns = !pads_columns && lanes_ > 1 &&
                             AsInt(FloorMod(column_.extent, lanes_)) != 0;
  const bool is_fixed = column_.extent.Is<IntConst>() || pads_columns;
  tile_ = ChooseRegisterTile(
      scheduler_.target(), rows,
      masks_columns || !is_fixed ? 1 : (columns + lanes_ - 1) / lanes_,
      /*must_divide=*/!pads_columns);
  scheduler_.context().Remark(nest_.body().span(), "register tile of ",
                              tile_.rows, " by ", tile_.vectors * lanes_,
                              packs_ ? ", packed" : "");

  Stmt packing;
  if (packs_ && !pads_columns) {
    packing = PackSharedFactor(batch_, {column_.var});
  }
  const int64_t most_tiles = TilesPerBlock();
  Var row = IndexVar("row");
  if (rows_.empty()) {
    std::vector<Loop> loops = nest_.loops();
    loops.push_back({row, Index(1), ForKind::kParallel});
    nest_ = LoopNest(std::move(loops), nest_.body());
  } else {
    nest_.MoveInnermost(VariablesOf(rows_));
    row = nest_.Fuse(VariablesOf(rows_));
  }
  // A mask goes around the whole body, so it must come after the rows' clamp.
  LoopNest::Parts columns_of;
  if (pads_columns) {
    columns_of =
        nest_.Split(column_.var, int64_t{tile_.vectors} * lanes_, Tail::kClamp);
    std::vector<Var> before = batch_;
    before.push_back(columns_of.outer);
    packing = PackSharedFactor(before, {columns_of.inner});
    if (most_tiles > 1) BlockSteps();
  }
  const auto [any_tile, tile_row] = nest_.Split(row, tile_.rows, Tail::kClamp);
  if (!pads_columns) {
    columns_of =
        nest_.Split(column_.var, int64_t{tile_.vectors} * lanes_, Tail::kGuard);
  }
  const auto [vector, lane] =
      nest_.Split(columns_of.inner, lanes_, Tail::kGuard);
  const int64_t tiles = EvenFactor(nest_.loop(any_tile).extent, most_tiles);
  const auto [block, tile] = nest_.Split(any_tile, tiles, Tail::kShorten);
  nest_.MoveInnermost({block, columns_of.outer, tile, tile_row, vector, lane});
  if (masks_columns) nest_.MoveInnermost({tile_row});
  nest_.set_kind(lane, ForKind::kVectorized);
  scheduler_.Parallelize(nest_, batch_.size() + 2, operations);

  // The tile's loops sink into the steps, and keep their order: a row at a time
  // needs one broadcast register, where a column at a time would need them all.
  const auto is_in_tile = [&](const Stmt& stmt) {
    const auto* loop = stmt.TryAs<For>();
    return loop != nullptr &&
           (loop->var() == tile_row || loop->var() == vector);
  };
  const Stmt tiled =
      Rewrite(scheduler_.Flatten(nest_.Build()), [&](For loop) -> Stmt {
        if (loop.var() == lane) {
          return scheduler_.VectorizeMarked(std::move(loop));
        }
        if (is_in_tile(loop)) {
          return Jam(loop, *TripCount(loop), std::not_fn(is_in_tile));
        }
        if (loop.var() != tile) return loop;
        return Jam(loop, tiles, [&](const Stmt& inner) {
          return !inner.Is<Scope>() && !is_in_tile(inner);
        });
      });
  // A tile that waits in memory leaves through a loop, which keeps the code
  // small.
  const bool stays_in_registers = most_tiles == 1;
  const Stmt unrolled = Rewrite(tiled, [&](For loop) -> Stmt {
    const bool unrolls =
        is_in_tile(loop) && (stays_in_registers || !Contains<Let>(loop));
    return unrolls ? Unroll(std::move(loop)) : std::move(loop);
  });
  return Sequence({packing, unrolled});
}

}  // namespace weft
