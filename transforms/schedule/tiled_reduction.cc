#include "transforms/schedule/tiled_reduction.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <ranges>
#include <utility>

#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/buffers.h"
#include "transforms/loop/jam.h"
#include "transforms/loop/partition.h"
#include "transforms/loop/reductions.h"
#include "transforms/loop/strides.h"
#include "transforms/loop/unroll.h"
#include "transforms/schedule/staged_epilogue.h"
#include "transforms/schedule/transposed_map.h"

namespace weft {
namespace {

// Where `LowerReduction` puts the accumulator and the loops.
constexpr size_t kAccumulatorAt = 0;
constexpr size_t kStepsAt = 2;
constexpr size_t kEpilogueAt = 3;

// With fewer rows than this, packing at run time costs more than it saves.
constexpr int64_t kLeastRowsToPack = 8;
constexpr int64_t kLeastTilesPerBlock = 8;
constexpr int64_t kMostTilesPerBlock = 32;
constexpr int64_t kMostRowsToSweep = 40;
constexpr int64_t kMostStepsInOneRow = 64;
constexpr int64_t kCacheLineBytes = 64;
// About what main memory delivers while one fetch from it is under way.
constexpr int64_t kPrefetchBytes = 4096;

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
      given_(nest),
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
  sweeps_ = shared_side_ && ShouldSweep();
  packs_ = shared_side_ && !sweeps_ && ShouldPack();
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

// Few rows cannot repay a copy of an operand that is larger than the cache, and
// walking down its columns would touch a page at each step.
bool TiledReduction::ShouldSweep() const {
  const Expr factor = SharedFactor();
  const Load* const load = LoadOf(factor);
  const std::optional<int64_t> columns = AsInt(column_.extent);
  const TargetDescription& target = scheduler_.target();
  return load != nullptr && broadcasts_rows_ && target.has_scratch_memory &&
         !scheduler_.IsConstant(load->buffer()) && !Contains<Checked>(factor) &&
         Steps().loops().size() == 1 &&
         EstimateTrips(rows_, kTypicalExtent) <= kMostRowsToSweep &&
         columns >= int64_t{16} * lanes_ && steps_ > 16 &&
         steps_ * ByteWidth(load->dtype()) > target.l2_bytes / *columns &&
         HasConsecutiveColumns();
}

bool TiledReduction::ShouldPack() {
  const Expr factor = SharedFactor();
  const Load* const load = LoadOf(factor);
  if (load == nullptr || load->predicate() || Contains<Checked>(factor)) {
    return false;
  }
  if (const Var& buffer = load->buffer().As<Var>();
      buffer.is_mutable() && !scheduler_.IsConstant(buffer)) {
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
  const List<Loop> blocks = scheduler_.blocks();
  const bool is_constant = scheduler_.IsConstant(LoadOf(factor)->buffer());
  const bool is_for_all_blocks =
      !blocks.empty() &&
      (is_constant || !LoadOf(factor)->buffer().As<Var>().is_mutable()) &&
      std::ranges::none_of(order, [&](const Loop& loop) {
        return std::ranges::any_of(blocks, [&](const Loop& block) {
          return Uses(loop.extent, block.var);
        });
      });
  const size_t own_loops = order.size();
  for (const Loop& block : std::views::reverse(blocks)) {
    if (is_for_all_blocks && Uses(factor, block.var))
      order.insert(order.begin(), block);
  }
  const size_t outer_loops = before.size() + order.size() - own_loops;

  const Packing packing = Pack(factor, order, "packed");
  packed_ = packing.storage.buffer();
  steps.set_body(Rewrite(steps.body(), Before{[&](const Expr& expr) {
                           return expr == factor ? Expr(packing.element)
                                                 : Expr();
                         }}));
  SetSteps(steps.Build());
  const auto schedule = [&] {
    LoopNest fill = packing.fill;
    const int64_t elements = EstimateTrips(fill.loops(), kTypicalExtent);
    if (!is_constant && broadcasts_rows_) {
      if (Stmt turned = ScheduleTransposedMap(fill, scheduler_)) return turned;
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
    scheduler_.Parallelize(fill, outer_loops, elements / lanes_);
    return scheduler_.VectorizeMarked(scheduler_.Flatten(fill.Build()));
  };
  if (!is_for_all_blocks) return Sequence({packing.storage, Scope(schedule())});
  scheduler_.AddStage(packing.storage, schedule);
  return {};
}

// Whether the panels are too large to stay in the second-level cache from one
// tile of rows to the next. Weights that are used only briefly count as such.
bool TiledReduction::StreamsPanels() const {
  if (!pads_columns_) return false;
  std::vector<Loop> loops = {column_};
  const bool is_constant =
      scheduler_.IsConstant(LoadOf(SharedFactor())->buffer());
  for (const Var& var : batch_) {
    if (is_constant) loops.push_back(nest_.loop(var));
  }
  const int64_t elements = steps_ * EstimateTrips(loops, kTypicalExtent);
  const int64_t room = scheduler_.target().l2_bytes / (is_constant ? 8 : 2);
  return elements > room / (scheduler_.target().vector_bytes / lanes_);
}

// A block of rows stays in that cache, and each panel is fetched once for it.
int64_t TiledReduction::TilesPerBlock() const {
  const int64_t budget = scheduler_.target().l2_bytes / 2;
  const int64_t element_bytes = scheduler_.target().vector_bytes / lanes_;
  const int64_t rows = EstimateTrips(rows_, kTypicalExtent);
  if (rows <= tile_.rows) return 1;
  // The rows of a convolution overlap, and take less room than their length.
  const int64_t row_bytes = std::max<int64_t>(
      1, std::min(steps_ * element_bytes, row_operand_bytes_ / rows));
  return std::clamp(budget / (row_bytes * tile_.rows), kLeastTilesPerBlock,
                    kMostTilesPerBlock);
}

// The tiles of a block take turns to fetch the next part of the panels, so main
// memory works for as long as they do. A lone tile fetches just ahead of
// itself.
Stmt TiledReduction::PrefetchesIn(const LoopNest& block,
                                  bool has_many_tiles) const {
  std::vector<Expr> at;
  Walk(block.body(), [&](const Load& load) {
    if (load.buffer() == packed_)
      at.assign(load.indices().begin(), load.indices().end());
  });
  const auto prefetch = [&](Expr offset) {
    at.back() = std::move(offset);
    return Prefetch(packed_, at);
  };
  const int64_t width = int64_t{tile_.vectors} * lanes_;
  const int64_t element_bytes = ByteWidth(packed_.dtype());
  if (has_many_tiles) {
    Expr step = Index(0);
    for (const Loop& loop : block.loops())
      step = (step * EstimateTrips({loop}, kTypicalExtent)) + loop.var;
    const int64_t length = EstimateTrips(block.loops(), kTypicalExtent);
    // Fetching from a page that is not there takes a hundred cycles each time.
    Expr is_last = Bool(true);
    for (size_t i = 0; i + 1 < at.size(); ++i) {
      if (std::ranges::none_of(block.loops(), [&](const Loop& loop) {
            return Uses(at[i], loop.var);
          }))
        is_last = And(std::move(is_last), Eq(at[i] + 1, DimsOf(packed_)[i]));
    }
    const auto unless_last = [&](const Expr& value) {
      return Select(is_last, Index(0), value);
    };
    const Expr pace =
        Min(CeilDiv(Index(width), turns_), kCacheLineBytes / element_bytes);
    const Expr lead =
        (length * width) + FloorDiv(turn_ * (length * width), turns_);
    return prefetch(unless_last(lead) + (step * (unless_last(pace) - width)));
  }
  std::vector<Stmt> lines;
  for (int64_t bytes = 0; bytes < width * element_bytes;
       bytes += kCacheLineBytes)
    lines.push_back(prefetch(Index((kPrefetchBytes + bytes) / element_bytes)));
  return Sequence(lines);
}

// Cuts the steps into blocks whose part of a panel takes a small share of the
// second-level cache. Between blocks, the tile waits in memory.
void TiledReduction::BlockSteps(bool has_many_tiles) {
  const int64_t step_bytes =
      int64_t{tile_.vectors} * scheduler_.target().vector_bytes;
  int64_t room =
      has_many_tiles
          ? std::max<int64_t>(1, scheduler_.target().l2_bytes / 5 / step_bytes)
          : INT64_MAX;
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
  LoopNest block({middle, steps.loops().end()}, steps.body());
  block.set_body(Sequence({PrefetchesIn(block, has_many_tiles), block.body()}));
  if (outer == 0) return SetSteps(block.Build());
  WaitInMemoryBetween({steps.loops().begin(), middle}, block);
}

void TiledReduction::WaitInMemoryBetween(std::vector<Loop> blocks,
                                         const LoopNest& block) {
  const Var accumulator =
      StatementsOf(nest_.body())[kAccumulatorAt].As<Alloc>().buffer();
  SetSteps(LoopNest(std::move(blocks),
                    WithLocalCopy(block.Build(), accumulator, "registers"))
               .Build());
  waits_in_memory_ = true;
}

// Leaves a multiple of `width` columns, and gives the loops for the rest.
Stmt TiledReduction::PeelColumns(int64_t width) {
  const int64_t columns = AsInt(column_.extent).value_or(0);
  const int64_t whole = columns - (columns % width);
  if (whole == columns) return {};
  column_.extent = Index(whole);
  nest_ = PieceOf(nest_, Index(0), column_.extent);
  LoopNest rest = PieceOf(given_, Index(whole), Index(columns - whole));
  return Scope(TiledReduction(std::move(rest), lanes_, scheduler_).Build());
}

// The processor's own prefetcher follows a few long runs best. Taller tiles
// need more steps to repay their loads and stores, and have less room for
// columns.
int64_t TiledReduction::BlockStepsToSweep() {
  const bool is_flat = EstimateTrips(rows_, kTypicalExtent) < 4;
  LoopNest steps = Steps();
  steps.Split(steps.loops()[0].var, is_flat ? 8 : 16, Tail::kShorten);
  WaitInMemoryBetween({steps.loops()[0]},
                      LoopNest({steps.loops()[1]}, steps.body()));
  const int64_t most = (is_flat ? 2048 : 512) / lanes_ / tile_.vectors;
  // At least two sweeps, for the threads to share.
  return std::min(
      most,
      (AsInt(column_.extent).value_or(0) / lanes_ / tile_.vectors + 1) / 2);
}

// A tile across the rows of an image of symbolic size divides for each of its
// own rows, which a short reduction cannot repay.
bool TiledReduction::ShouldFuseRows() const {
  const auto is_symbolic = [](const Loop& loop) {
    return !loop.extent.Is<IntConst>();
  };
  return steps_ > kMostStepsInOneRow || rows_.size() < 2 || streams_ ||
         sweeps_ || !is_symbolic(rows_.back()) ||
         !is_symbolic(rows_[rows_.size() - 2]);
}

// Fused subscripts recombine only if the extents are single terms.
void TiledReduction::NameRowExtents() {
  std::vector<Loop> loops = nest_.loops();
  for (Loop& loop : loops) {
    if (loop.extent.Is<IntConst>() || loop.extent.Is<Var>() ||
        !scheduler_.blocks().empty() ||
        std::ranges::count(rows_, loop.var, &Loop::var) == 0)
      continue;
    const Var name = IndexVar("extent");
    scheduler_.facts().LearnShapes(TensorType(DType::kBool, {name}));
    if (scheduler_.facts().ProveLess(Index(0), loop.extent))
      scheduler_.facts().Assume(Gt(name, 0));
    extents_.emplace_back(name, std::exchange(loop.extent, name));
  }
  nest_ = LoopNest(std::move(loops), nest_.body());
}

Stmt TiledReduction::Build() {
  const int64_t rows = EstimateTrips(rows_, kTypicalExtent);
  // A length that is not known is more often a multiple of 32 than of 48.
  int64_t columns = EstimateTrips({column_}, 256);
  operations_ = EstimateTrips(nest_.loops(), kTypicalExtent) * steps_ / lanes_;
  // Packed panels can be padded. Any other operand has to be read under a mask.
  pads_columns_ = packs_ && broadcasts_rows_;
  Stmt rest;
  if (!pads_columns_ && (!HasConsecutiveColumns() ||
                         (!column_.extent.Is<IntConst>() && columns < lanes_)))
    lanes_ = 1;
  if (!pads_columns_ && !sweeps_ && column_.extent.Is<IntConst>()) {
    // Narrower vectors take what is left, since a mask would slow every step.
    lanes_ = static_cast<int>(std::bit_floor(
        static_cast<uint64_t>(std::clamp<int64_t>(columns, 1, lanes_))));
    rest = PeelColumns(lanes_);
    columns -= columns % lanes_;
  }
  masks_columns_ = !pads_columns_ && !sweeps_ && lanes_ > 1 &&
                   AsInt(FloorMod(column_.extent, lanes_)) != 0;
  const bool is_fixed = column_.extent.Is<IntConst>() || pads_columns_;
  const int64_t vectors =
      masks_columns_ || !is_fixed ? 1 : (columns + lanes_ - 1) / lanes_;
  tile_ = ChooseRegisterTile(scheduler_.target(), rows, sweeps_ ? 4 : vectors,
                             /*must_divide=*/!pads_columns_);
  scheduler_.context().Remark(nest_.body().span(), "register tile of ",
                              tile_.rows, " by ", tile_.vectors * lanes_,
                              packs_ ? ", packed" : "");

  if (sweeps_) rest = PeelColumns(int64_t{tile_.vectors} * lanes_);
  Stmt prologue;
  streams_ = StreamsPanels();
  if (packs_ && !pads_columns_) {
    prologue = PackSharedFactor(batch_, {column_.var});
  }
  if (lanes_ > 1 && !masks_columns_ && tile_.rows * tile_.vectors > 1) {
    const List<Stmt> body = StatementsOf(nest_.body());
    nest_.set_body(Sequence(
        {Sequence(body.first(kEpilogueAt)),
         StageFunctions(Sequence(body.subspan(kEpilogueAt)), scheduler_)}));
  }
  const int64_t most_tiles =
      streams_ ? TilesPerBlock() : (sweeps_ ? kMostRowsToSweep : 1);
  Var row = IndexVar("row");
  if (rows_.empty()) {
    std::vector<Loop> loops = nest_.loops();
    loops.push_back({row, Index(1), ForKind::kParallel});
    nest_ = LoopNest(std::move(loops), nest_.body());
  } else {
    nest_.MoveInnermost(VariablesOf(rows_));
    if (ShouldFuseRows()) {
      if (rows_.size() > 1) NameRowExtents();
      row = nest_.Fuse(VariablesOf(rows_));
    } else {
      row = rows_.back().var;
      outer_rows_ = rows_.size() - 1;
    }
  }
  // A mask goes around the whole body, so it must come after the rows' clamp.
  LoopNest::Parts columns_of;
  if (pads_columns_) {
    columns_of =
        nest_.Split(column_.var, int64_t{tile_.vectors} * lanes_, Tail::kClamp);
    std::vector<Var> before = batch_;
    before.push_back(columns_of.outer);
    prologue = PackSharedFactor(before, {columns_of.inner});
  }
  for (const Let& extent : extents_) prologue = Sequence({prologue, extent});
  const Expr row_count = nest_.loop(row).extent;
  if (!streams_ || row_count.Is<IntConst>() || !scheduler_.blocks().empty())
    return Sequence({rest, prologue, BuildTiles(row, columns_of, most_tiles)});
  // A decoder's step has one row, and a whole tile could not keep up with
  // memory.
  TiledReduction single = *this;
  single.tile_.rows = 1;
  return Sequence({rest, prologue,
                   If(Eq(row_count, 1), single.BuildTiles(row, columns_of, 1),
                      BuildTiles(row, columns_of, most_tiles))});
}

Stmt TiledReduction::BuildTiles(const Var& row, LoopNest::Parts columns_of,
                                int64_t most_tiles) {
  if (streams_) BlockSteps(most_tiles > 1);
  const int64_t most_panels = sweeps_ ? BlockStepsToSweep() : 1;
  const auto [any_tile, tile_row] = nest_.Split(row, tile_.rows, Tail::kClamp);
  if (!pads_columns_) {
    columns_of =
        nest_.Split(column_.var, int64_t{tile_.vectors} * lanes_, Tail::kGuard);
  }
  const auto [vector, lane] =
      nest_.Split(columns_of.inner, lanes_, Tail::kGuard);
  const int64_t tiles = EvenFactor(nest_.loop(any_tile).extent, most_tiles);
  const auto [block, tile] = nest_.Split(any_tile, tiles, Tail::kShorten);
  const int64_t panels =
      EvenFactor(nest_.loop(columns_of.outer).extent, most_panels);
  const auto [sweep, panel] =
      nest_.Split(columns_of.outer, panels, Tail::kShorten);
  nest_.MoveInnermost({block, sweep, panel, tile, tile_row, vector, lane});
  if (streams_ && most_tiles > 1) {
    nest_.set_body(
        Substitute(nest_.body(), {{turn_, tile}, {turns_, Index(tiles)}}));
  }
  if (masks_columns_) nest_.MoveInnermost({tile_row});
  nest_.set_kind(lane, ForKind::kVectorized);
  scheduler_.Parallelize(
      nest_, batch_.size() + (outer_rows_ > 0 ? outer_rows_ : 2), operations_);

  // The tile's loops sink into the steps, and keep their order: a row at a time
  // needs one broadcast register, where a column at a time would need them all.
  const auto is_in_tile = [&](const Stmt& stmt) {
    const auto* loop = stmt.TryAs<For>();
    return loop != nullptr &&
           (loop->var() == tile_row || loop->var() == vector);
  };
  const Stmt tiled = Rewrite(
      scheduler_.Flatten(nest_.Build(), extents_), [&](For loop) -> Stmt {
        if (loop.var() == lane) {
          return scheduler_.VectorizeMarked(std::move(loop));
        }
        if (is_in_tile(loop)) {
          return Jam(loop, *TripCount(loop), std::not_fn(is_in_tile));
        }
        if (!waits_in_memory_ || (loop.var() != tile && loop.var() != panel))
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
        const bool unrolls =
            is_in_tile(loop) && (!waits_in_memory_ || !Contains<Let>(loop));
        return unrolls ? Unroll(std::move(loop)) : std::move(loop);
      });
}

}  // namespace weft
