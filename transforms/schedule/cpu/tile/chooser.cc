#include "transforms/schedule/cpu/tile/chooser.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "target/instructions.h"
#include "transforms/loop/primitives/accumulation.h"
#include "transforms/loop/primitives/strides.h"
#include "transforms/schedule/cpu/tile/axes.h"
#include "transforms/schedule/cpu/tile/packing.h"
#include "transforms/schedule/cpu/tile/register_tile.h"

namespace weft {
namespace {

constexpr int64_t kLeastTilesPerBlock = 8;
constexpr int64_t kMostTilesPerBlock = 32;
// With fewer tiles than this, each decodes narrow weights for itself.
constexpr int64_t kLeastTilesToStage = 2;
constexpr int64_t kMostRowsToSweep = 40;
constexpr int64_t kMostStepsToSplitRows = 64;
constexpr int64_t kLeastLanes = 4;

bool IsSymbolic(const Loop& loop) { return !loop.extent.Is<IntConst>(); }

class TileChooser {
 public:
  TileChooser(const ReductionNest& nest, Summation summation,
              Scheduler& scheduler)
      : nest_(nest),
        axes_(nest),
        product_(axes_.product),
        scheduler_(scheduler),
        target_(scheduler.target()),
        rows_(EstimateTrips(axes_.rows, kTypicalExtent)),
        // A loop whose bounds vary, as along a sparse row, is still in the
        // body.
        steps_(EstimateTrips(axes_.k.loops(), kTypicalExtent) *
               (Contains<For>(axes_.k.body()) ? kTypicalExtent : 1)),
        column_(axes_.column) {
    plan_.summation = summation;
    plan_.lanes = WidestLanes();
    plan_.threads = scheduler.IsWorthThreads(
        scheduler.EstimateElements(nest.loops) *
        std::min<int64_t>(steps_, 1 << 30) / plan_.lanes);
    ChooseSources();
  }

  // Whether the tile's vectors can be loaded whole.
  bool HasConsecutiveColumns() const {
    const bool is_packed =
        plan_.b == Source::kCopied || plan_.b == Source::kPanels;
    return StridesAlong(
               is_packed ? Node(product_->a.value) : Node(axes_.k.body()),
               column_.var)
               .scattered == 0;
  }

  // False for a strict sum whose defined order the tiles cannot follow.
  bool KeepsStrictOrder() const {
    return plan_.summation.order != SumOrder::kAsDefined ||
           CanAddAsDefined(nest_.reduce, axes_.k.loops().size());
  }

  Plan Finish() {
    ChooseLanes();
    ChooseTile();
    if (plan_.b == Source::kSwept) BlockForSweeps();
    if (ShouldStage()) {
      BlockForStaging();
    } else if (plan_.b == Source::kPanels && PanelsOutgrowCache()) {
      BlockForStreaming();
    }
    // A tile across the rows of an image of symbolic size divides for each of
    // its own rows, which a short reduction cannot repay.
    const List<Loop> rows = axes_.rows;
    plan_.splits_rows = steps_ <= kMostStepsToSplitRows && !plan_.prefetches &&
                        plan_.b != Source::kSwept &&
                        plan_.b != Source::kStaged && rows.size() >= 2 &&
                        IsSymbolic(rows.back()) && !RowsAreOneRun();
    plan_.unrolls_k = HasShortInnermostLoop();
    // The rows of a long signal are then all that the threads have to share.
    if (plan_.splits_rows && rows.size() == 2)
      plan_.m_block = kMostTilesPerBlock;
    // Large weights come with few rows, of which one tile is a good part.
    plan_.short_tiles = (plan_.m_block > 1 || plan_.single_row) &&
                        plan_.has_panels() && !plan_.splits_rows &&
                        HasWeights() && MayWasteRows();
    return plan_;
  }

 private:
  // What a product's epilogue reads once for each row takes no lane.
  int64_t WidestLanes() const {
    if (product_ == nullptr) return scheduler_.LanesFor(nest_.Body());
    int64_t lanes =
        std::max(1, target_.vector_bytes /
                        std::max(4, ByteWidth(product_->accumulator)));
    Walk<Sharing::kDag>(nest_.Body(), [&](const Node& node) {
      if ((node.Is<Load>() || node.Is<Store>()) && Uses(node, column_.var))
        lanes =
            std::min<int64_t>(lanes, scheduler_.LanesFor(node.children()[0]));
    });
    return lanes;
  }

  // Whether each row of an image follows the one before it in every tensor, as
  // in a pointwise convolution. Then a tile across them divides nothing.
  bool RowsAreOneRun() const {
    const List<Loop> rows = axes_.rows;
    const auto is_row = [&](const Var& var) {
      return std::ranges::count(rows, var, &Loop::var) > 0;
    };
    bool are_one_run = scheduler_.blocks().empty();
    const auto check = [&](const auto& access) {
      const Expr at = FlatIndex(access.indices(), DimsOf(access.buffer()));
      for (size_t i = 1; i < rows.size(); ++i) {
        are_one_run &= SameDimension(
            Substitute(at, rows[i - 1].var, rows[i - 1].var + 1),
            Substitute(at, rows[i].var, rows[i].var + rows[i].extent));
      }
    };
    const Stmt body = nest_.Body();
    Walk<Sharing::kDag>(body, [&](const Node& node) {
      if (node.Is<Load>()) check(node.As<Load>());
      if (node.Is<Store>()) check(node.As<Store>());
      // Padding tests each digit of a pixel's place.
      if (node.Is<Compare>() &&
          node.As<Compare>().lhs().dtype() == DType::kIndex)
        are_one_run &= !Any(node, is_row);
    });
    return are_one_run;
  }

  // A length that is not known is more often a multiple of 32 than of 48.
  int64_t Columns() const { return EstimateTrips({column_}, 256); }

  bool CanCopy(const Contraction::Operand& operand) const {
    return CanPack(operand, nest_, scheduler_);
  }

  void ChooseSources() {
    if (product_ == nullptr) return;
    if (ShouldSweep()) {
      plan_.b = Source::kSwept;
      return;
    }
    if ((rows_ < kLeastRowsToCopy && !HasWeights()) || !CanCopy(product_->b))
      return;
    plan_.b = axes_.BroadcastsA() ? Source::kPanels : Source::kCopied;
    if (plan_.b != Source::kPanels) return;
    ChooseDot();
    // Arithmetic on A would be done again for each panel, on the units that the
    // products need.
    const bool decodes_a =
        !product_->a.value.Is<Load>() && Columns() >= 2 * plan_.lanes;
    if (dot_ ? !IsStoredFor(*dot_, plan_.swaps_dot, *product_) : decodes_a)
      plan_.a = Source::kCopied;
    if (plan_.a == Source::kCopied && !CanCopy(product_->a)) {
      plan_.a = Source::kInPlace;
      dot_.reset();
    }
    if (dot_) plan_.dot = dot_->name;
    plan_.swaps_dot &= dot_.has_value();
    plan_.guards_dot &= dot_.has_value();
  }

  bool HasNarrowWeights() const {
    return IsNarrowWeight(product_->b, column_.var, scheduler_);
  }
  bool HasWeights() const {
    return IsConstant(product_->b.value, scheduler_) || HasNarrowWeights();
  }

  // Few rows cannot repay a copy of an operand that is larger than the cache,
  // and walking down its columns would touch a page at each step.
  bool ShouldSweep() const {
    const Contraction::Operand& b = product_->b;
    const std::optional<int64_t> columns = AsInt(column_.extent);
    return b.stored && axes_.BroadcastsA() && target_.has_scratch_memory &&
           !HasWeights() && !Contains<Checked>(b.value) &&
           axes_.k.loops().size() == 1 &&
           plan_.summation.order != SumOrder::kAsDefined &&
           rows_ <= kMostRowsToSweep && columns >= 16 * plan_.lanes &&
           steps_ > 16 &&
           steps_ * ByteWidth(b.stored.dtype()) > target_.l2_bytes / *columns &&
           HasConsecutiveColumns();
  }

  // The cheapest instruction that is exact for every value of both operands.
  void ChooseDot() {
    if (product_->accumulator != DType::kI32 || !product_->scales.empty())
      return;
    const Interval a = scheduler_.facts().Bounds(product_->a.value);
    const Interval b = scheduler_.facts().Bounds(product_->b.value);
    const int64_t depth =
        EstimateTrips({product_->reduction.back()}, kTypicalExtent);
    // A plain step costs a multiplication and an addition.
    double least = static_cast<double>(depth);
    for (const DotInstruction& dot : DotInstructionsOf(target_)) {
      const int64_t words = (depth + dot.group() - 1) / dot.group();
      const bool needs_guard =
          !dot.Suits(a, b) && dot.Exact().Suits(a, b) && product_->b.stored &&
          scheduler_.IsMild(product_->b.stored.buffer()) && HasWeights();
      const double cost =
          dot.cost * static_cast<double>(words) * (needs_guard ? 1.2 : 1);
      const bool in_order = needs_guard || dot.Suits(a, b);
      if (dot.lanes != plan_.lanes || depth < 2 || cost >= least ||
          (!in_order && !dot.Suits(b, a)))
        continue;
      least = cost;
      dot_ = dot;
      plan_.guards_dot = needs_guard;
      plan_.swaps_dot = !in_order;
    }
  }

  void Peel(int64_t width) {
    plan_.peeled = *AsInt(column_.extent) % width;
    column_.extent = column_.extent - plan_.peeled;
  }

  // Panels are padded. Any other row ends in narrower vectors if its length is
  // known, since a mask would slow every step.
  void ChooseLanes() {
    if (plan_.b == Source::kPanels && !dot_ && !IsSymbolic(column_)) {
      // A panel that is mostly padding would be stored through a mask.
      while (plan_.lanes > kLeastLanes && 2 * Columns() <= plan_.lanes)
        plan_.lanes /= 2;
    }
    if (plan_.b == Source::kPanels || plan_.b == Source::kSwept) return;
    if (!HasConsecutiveColumns() ||
        (IsSymbolic(column_) && Columns() < plan_.lanes)) {
      plan_.lanes = 1;
    } else if (!IsSymbolic(column_)) {
      plan_.lanes = static_cast<int64_t>(std::bit_floor<uint64_t>(
          std::clamp<int64_t>(Columns(), 1, plan_.lanes)));
      Peel(plan_.lanes);
    }
    plan_.masked = plan_.lanes > 1 && IsSymbolic(column_) &&
                   AsInt(FloorMod(column_.extent, plan_.lanes)) != 0;
  }

  void ChooseTile() {
    const bool is_padded = plan_.b == Source::kPanels;
    int64_t vectors = !IsSymbolic(column_) || is_padded
                          ? (Columns() + plan_.lanes - 1) / plan_.lanes
                          : 1;
    if (plan_.b == Source::kSwept) vectors = 4;
    // Without an accumulating form, a product needs a register until it is
    // added.
    TargetDescription target = target_;
    if (dot_ && dot_->cost > 0.5)
      target.vector_registers -= dot_->saturates ? 2 : 1;
    // The exact form needs two masks.
    if (plan_.guards_dot) target.vector_registers -= 2;
    const RegisterTile tile =
        ChooseRegisterTile(target, rows_, vectors, /*must_divide=*/!is_padded);
    plan_.tile_rows = tile.rows;
    plan_.tile_columns = tile.vectors * plan_.lanes;
  }

  // The processor's own prefetcher follows a few long runs best. Taller tiles
  // need more steps to repay their loads and stores, and have less room for
  // columns.
  void BlockForSweeps() {
    Peel(plan_.tile_columns);
    const bool is_flat = rows_ < 4;
    plan_.k_block = is_flat ? 8 : 16;
    plan_.m_block = kMostRowsToSweep;
    // There are at least two sweeps, for the threads to share.
    plan_.n_block = std::min((is_flat ? 2048 : 512) / plan_.tile_columns,
                             (Columns() / plan_.tile_columns + 1) / 2);
  }

  // Whether the panels leave the second-level cache from one tile of rows to
  // the next. Weights are used too briefly to be there at all, unless they are
  // small.
  bool PanelsOutgrowCache() const {
    const bool is_constant = HasWeights();
    std::vector<Loop> loops = is_constant ? axes_.outer : std::vector<Loop>();
    loops.push_back(column_);
    const int64_t room = target_.l2_bytes / (is_constant ? 8 : 2);
    return steps_ * EstimateTrips(loops, kTypicalExtent) > room / WidthOfB();
  }

  // The bytes of one element, as the tiles read it.
  int64_t WidthOfA() const {
    return dot_ ? 4 / dot_->group() : target_.vector_bytes / WidestLanes();
  }
  int64_t WidthOfB() const {
    const bool is_narrow = (dot_ || HasNarrowWeights()) && product_->b.stored;
    return is_narrow ? std::min<int64_t>(WidthOfA(),
                                         ByteWidth(product_->b.stored.dtype()))
                     : WidthOfA();
  }

  bool ShouldStage() const {
    return plan_.b == Source::kPanels && !dot_ && target_.has_scratch_memory &&
           rows_ > (kLeastTilesToStage - 1) * plan_.tile_rows &&
           HasNarrowWeights() &&
           std::ranges::none_of(product_->reduction, IsSymbolic);
  }

  // The more rows a block has, the less its decoding counts.
  void BlockForStaging() {
    plan_.b = Source::kStaged;
    plan_.single_row = MayHaveOneRow();
    plan_.m_block = std::max(TilesThatFitCache(), 3 * kLeastTilesPerBlock);
  }

  // A small group of channels makes it so. A wider tile would run out of
  // registers.
  bool HasShortInnermostLoop() const {
    constexpr int64_t kMostSteps = 4;
    return plan_.b == Source::kPanels && !dot_ && !HasNarrowWeights() &&
           axes_.k.loops().size() > 1 && plan_.tile_vectors() == 1 &&
           plan_.summation.order != SumOrder::kAsDefined &&
           AsInt(axes_.k.loops().back().extent).value_or(INT64_MAX) <=
               kMostSteps;
  }

  // The pixels of an image are seldom just one.
  bool MayHaveOneRow() const {
    return scheduler_.blocks().empty() && !axes_.rows.empty() &&
           axes_.rows.size() <= 2 &&
           std::ranges::all_of(axes_.rows, IsSymbolic);
  }

  bool MayWasteRows() const {
    constexpr int64_t kRowsPerWastedRow = 40;
    return std::ranges::any_of(axes_.rows, IsSymbolic) ||
           (plan_.tile_rows - (rows_ % plan_.tile_rows)) % plan_.tile_rows *
                   kRowsPerWastedRow >
               rows_;
  }

  int64_t TilesThatFitCache() const {
    const int64_t row_bytes = std::max<int64_t>(
        1, std::min(steps_, ElementsOfA() / rows_) * WidthOfA());
    return std::clamp(target_.l2_bytes / 2 / (row_bytes * plan_.tile_rows),
                      kLeastTilesPerBlock, kMostTilesPerBlock);
  }

  // A block of A's rows stays in that cache, and each panel is fetched once for
  // it. A K block of a panel takes a small share of the cache.
  void BlockForStreaming() {
    plan_.prefetches = !dot_;
    // A decoder's step has one row, and a whole tile could not keep up with
    // memory.
    plan_.single_row = MayHaveOneRow();
    if (rows_ <= plan_.tile_rows) return;
    plan_.m_block = TilesThatFitCache();
    const int64_t most = std::max<int64_t>(
        1, target_.l2_bytes / 5 / (plan_.tile_columns * WidthOfB()));
    // The blocks of the cache would not end where those of a strict sum must.
    if (plan_.summation.order != SumOrder::kAsDefined &&
        EstimateTrips(axes_.k.loops(), INT64_MAX) > most)
      plan_.k_block = std::max<int64_t>(1, most / (dot_ ? dot_->group() : 1));
  }

  // The rows of a convolution overlap, and take less room than their length.
  int64_t ElementsOfA() const {
    constexpr int64_t kUnknown = int64_t{1} << 50;
    const Load& stored = product_->a.stored;
    const int64_t elements =
        stored ? AsInt(Product(DimsOf(stored.buffer()))).value_or(kUnknown)
               : kUnknown;
    return std::min(elements, kUnknown);
  }

  const ReductionNest& nest_;
  const TileAxes axes_;
  const Contraction* const product_;
  Scheduler& scheduler_;
  const TargetDescription& target_;
  // Estimates of the number of rows, and of steps in one reduction.
  const int64_t rows_;
  const int64_t steps_;
  // The columns that are not peeled.
  Loop column_;
  std::optional<DotInstruction> dot_;
  Plan plan_;
};

// The length of the last axis, if its fold may be factored over lanes that read
// consecutive elements.
std::optional<int64_t> FactorableLength(const Reduce& reduce, int lanes,
                                        bool strict_fp) {
  const std::optional<BinaryOp> op = reduce.combiner().AsOperator();
  if (!op || !MayReorder(*op, reduce.dtype(), strict_fp) ||
      reduce.condition() || reduce.axes().empty() || lanes < 2)
    return std::nullopt;
  const Axis& last = reduce.axes().back();
  const Strides strides = StridesAlong(reduce.source(), last.var());
  if (strides.consecutive == 0 || strides.scattered > 0 ||
      !IsDimension(last.begin()) || !IsDimension(last.end()))
    return std::nullopt;
  const int64_t length =
      AsInt(last.end() - last.begin()).value_or(kTypicalExtent);
  return length >= lanes ? std::optional(length) : std::nullopt;
}

}  // namespace

Plan ChoosePlan(const ReductionNest& nest, Scheduler& scheduler) {
  const bool strict_fp = scheduler.context().strict_fp;
  const int lanes = scheduler.LanesFor(nest.Body());
  const std::optional<int64_t> length =
      FactorableLength(nest.reduce, lanes, strict_fp);
  if (!nest.loops.empty()) {
    TileChooser tiles(nest, ChooseSummation(nest.reduce, strict_fp), scheduler);
    if (tiles.KeepsStrictOrder() && (!length || tiles.HasConsecutiveColumns()))
      return tiles.Finish();
  }
  const int64_t results = scheduler.EstimateElements(nest.loops);
  if (!length)
    return {.threads = scheduler.IsWorthThreads(results * kTypicalExtent)};
  // Several accumulators hide the latency of a step, if the run repays their
  // sum.
  const int64_t vectors = *length / lanes;
  return {
      .rfactor = int64_t{lanes} * (vectors >= 32 ? 4 : (vectors >= 8 ? 2 : 1)),
      .threads = scheduler.IsWorthThreads(results *
                                          std::min<int64_t>(vectors, 1 << 20))};
}

Plan ChooseTilePlan(const ReductionNest& nest, Summation summation,
                    Scheduler& scheduler) {
  return TileChooser(nest, summation, scheduler).Finish();
}

}  // namespace weft
