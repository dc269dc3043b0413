#include "transforms/schedule/gpu/grid_chooser.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "ir/algebra/sums.h"
#include "ir/arithmetic.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/accumulation.h"
#include "transforms/schedule/gpu/access_probe.h"

namespace weft {
namespace {

// A large GPU has about so many compute units, which each want a group.
constexpr int64_t kEnoughGroups = 128;
// So many work-items fill it.
constexpr int64_t kEnoughItems = 1 << 16;
// The sums of a work-item may take so many registers of 32 bits.
constexpr int64_t kMostSumRegisters = 128;
constexpr int64_t kUsualKBlock = 16;
constexpr int64_t kLeastKBlock = 4;
constexpr int64_t kLongestGivenPart = 1 << 16;
// A fold with few groups gives each so many steps.
constexpr int64_t kStepsInPart = 1 << 14;

// From the largest block to the smallest.
constexpr std::array<ProductPlan, 3> kBlocks = {{
    {.item_rows = 16, .item_columns = 16, .tile_rows = 8, .tile_columns = 8},
    {.item_rows = 8, .item_columns = 16, .tile_rows = 8, .tile_columns = 4},
    {.item_rows = 8, .item_columns = 8, .tile_rows = 4, .tile_columns = 4},
}};

int64_t FloorPower(int64_t value) {
  return std::bit_floor<uint64_t>(std::max<int64_t>(value, 1));
}
int64_t CeilPower(int64_t value) {
  return std::bit_ceil<uint64_t>(std::max<int64_t>(value, 1));
}
int64_t Blocks(int64_t extent, int64_t size) {
  return (extent + size - 1) / size;
}

AccessProbe ProbeOf(const GridProduct& product, Scheduler& scheduler) {
  return {scheduler.facts(), {product.nest.loops, product.steps.loops()}};
}

Fetch ChooseFetch(const Expr& operand, const FusedLoops& side,
                  const FusedLoops& steps, AccessProbe& probe) {
  const Evaluate code(operand);
  if (probe.StridesAlong(code, side).scattered > 0 &&
      probe.StridesAlong(code, steps).consecutive > 0)
    return {Along::kSteps, probe.AlignedLanes(code, steps)};
  return {Along::kResults, probe.AlignedLanes(code, side)};
}

// A plan with all that does not depend on the size of the block.
ProductPlan ChooseAccesses(ProductPlan plan, const GridProduct& product,
                           Scheduler& scheduler) {
  AccessProbe probe = ProbeOf(product, scheduler);
  plan.a = ChooseFetch(product.a, product.rows, product.steps, probe);
  plan.b = ChooseFetch(product.b, product.columns, product.steps, probe);
  plan.lanes = probe.AlignedLanes(product.nest.epilogue, product.columns,
                                  std::min(plan.tile_columns, kGridLanes));
  return plan;
}

// The fewest steps with which a round reads whole sectors.
int64_t StepsInSector(const GridProduct& product, const ProductPlan& plan) {
  int64_t bytes = 4;
  if (plan.a.along == Along::kSteps) bytes = NarrowestLoad(product.a);
  if (plan.b.along == Along::kSteps)
    bytes = std::min(bytes, NarrowestLoad(product.b));
  return kSectorBytes / bytes;
}

bool FitsLocalMemory(const GridProduct& product, const ProductPlan& plan,
                     const GroupLimits& limits) {
  return LocalBytes(plan, product.contraction().accumulator) +
             (2 * kLocalPadding) <=
         limits.local_bytes;
}

bool FitsRegisters(const GridProduct& product, const ProductPlan& plan) {
  const DType dtype = product.nest.reduce.dtype();
  const int64_t terms = EstimateTrips(product.steps.loops(), INT64_MAX);
  const int64_t tiles = BuffersToAddIn(terms, 1, product.order, dtype) +
                        (product.contraction().block_term ? 2 : 0);
  return tiles * plan.tile_rows * plan.tile_columns *
             Blocks(ByteWidth(dtype), 4) <=
         kMostSumRegisters;
}

// The largest block that leaves the GPU enough groups. Symbolic sizes may be
// small, so they never get the very largest.
ProductPlan ChooseBlock(const GridProduct& product, const GroupLimits& limits) {
  const int64_t rows = product.rows.estimate();
  const int64_t columns = product.columns.estimate();
  const bool is_fixed =
      AsInt(product.rows.extent()) && AsInt(product.columns.extent());
  const int64_t batch = EstimateTrips(product.batch, 1);
  for (const ProductPlan& plan :
       List<ProductPlan>(kBlocks).subspan(is_fixed ? 0 : 1)) {
    const int64_t groups =
        std::min(Blocks(rows, plan.rows()) * Blocks(columns, plan.columns()),
                 kEnoughGroups);
    if (2 * rows > plan.rows() && 2 * columns > plan.columns() &&
        (!is_fixed || batch * groups >= kEnoughGroups) &&
        plan.items() <= limits.items && FitsRegisters(product, plan))
      return plan;
  }
  ProductPlan plan = kBlocks.back();
  while (plan.item_rows > 2 && plan.rows() >= 2 * rows) plan.item_rows /= 2;
  while (plan.item_columns > 2 && plan.columns() >= 2 * columns)
    plan.item_columns /= 2;
  while (plan.items() > limits.items)
    (plan.item_rows >= plan.item_columns ? plan.item_rows
                                         : plan.item_columns) /= 2;
  return plan;
}

// Whether the steps may be cut into parts that different groups add.
bool CanSplitSteps(const GridProduct& product, bool strict_fp) {
  return !product.contraction().block_term &&
         MayReorder(BinaryOp::kAdd, product.nest.reduce.dtype(), strict_fp);
}

// A product with few blocks and many steps would leave most of a GPU idle.
int64_t ChooseKPart(const GridProduct& product, const ProductPlan& plan) {
  constexpr int64_t kMostParts = 64;
  const int64_t results = EstimateTrips(product.nest.loops, INT64_MAX);
  const int64_t steps = AsInt(product.steps.extent()).value_or(0);
  const int64_t items = Blocks(results, plan.tile_rows * plan.tile_columns);
  const int64_t parts =
      std::min({kEnoughItems / items, steps / kSumBlock, kMostParts});
  if (parts < 2) return 0;
  return Blocks(steps, parts * kSumBlock) * kSumBlock;
}

// The most work-items that a fold may have, if each has `lanes` partials.
int64_t MostItemsToFold(const GroupLimits& limits, int64_t lanes) {
  constexpr int64_t kBytesWithPadding = 32;
  return FloorPower(
      std::min(limits.items, limits.local_bytes / (kBytesWithPadding * lanes)));
}

// Neighbouring work-items take neighbouring results, enough to fill a sector.
std::optional<FoldPlan> FoldAcross(const GridFold& fold, AccessProbe& probe,
                                   const GroupLimits& limits) {
  constexpr int64_t kLeastParts = 8;
  const FusedLoops results(fold.nest.loops);
  const Evaluate code(fold.term);
  int64_t lanes = NarrowestLoad(code) == 1
                      ? probe.AlignedLanes(code, results, 2 * kGridLanes)
                      : 1;
  if (lanes == 1) lanes = probe.AlignedLanes(code, results);
  const int64_t slots = std::min(lanes > 1 ? 4 : kWarpSize,
                                 CeilPower(results.estimate() / lanes));
  const int64_t parts =
      std::min(MostItemsToFold(limits, Blocks(lanes, 2)) / slots,
               std::max(FloorPower(fold.steps.estimate() / 4), kLeastParts));
  if (parts < kLeastParts) return std::nullopt;
  return FoldPlan{parts, slots * lanes, {Along::kResults, lanes}};
}

}  // namespace

std::optional<ProductPlan> ChooseProductPlan(const GridProduct& product,
                                             const GroupLimits& limits,
                                             Scheduler& scheduler) {
  ProductPlan plan =
      ChooseAccesses(ChooseBlock(product, limits), product, scheduler);
  if (plan.items() < 2) return std::nullopt;
  if (CanSplitSteps(product, scheduler.context().strict_fp))
    plan.k_part = ChooseKPart(product, plan);
  const auto fits = [&](int64_t k_block, int64_t buffers) {
    plan.k_block = k_block;
    plan.buffers = k_block < product.steps.estimate() ? buffers : 1;
    return FitsLocalMemory(product, plan, limits);
  };
  if (product.contraction().block_term) {
    const int64_t block = *AsInt(product.contraction().reduction.back().extent);
    const bool suits = block >= kLeastKBlock && block == FloorPower(block) &&
                       (fits(block, 2) || fits(block, 1));
    return suits ? std::optional(plan) : std::nullopt;
  }
  const int64_t least = std::min(StepsInSector(product, plan),
                                 CeilPower(product.steps.estimate()));
  const int64_t usual = std::max(
      least, std::min(kUsualKBlock, CeilPower(product.steps.estimate())));
  if (fits(usual, 2) || fits(least, 2)) return plan;
  for (int64_t k_block = least; k_block >= kLeastKBlock; k_block /= 2) {
    if (fits(k_block, 1)) return plan;
  }
  return std::nullopt;
}

Obstacle AgainstPlan(const GridProduct& product, const ProductPlan& chosen,
                     const ProductPlan& given, const GroupLimits& limits,
                     bool strict_fp) {
  ProductPlan free = given;
  if (!CanSplitSteps(product, strict_fp)) free.k_part = 0;
  free.a = chosen.a;
  free.b = chosen.b;
  free.lanes = chosen.lanes;
  free.a_block = chosen.a_block;
  if (product.contraction().block_term) free.k_block = chosen.k_block;
  if (const std::string_view fixed = FirstDifference(given, free);
      !fixed.empty())
    return absl::StrCat("`", fixed, "` cannot have that value");
  struct Bounds {
    std::string_view field;
    int64_t value, least, most;
  };
  for (const auto& [field, value, least, most] :
       {Bounds{"items", given.item_rows, 1, limits.items},
        {"items", given.item_columns, 1, limits.items},
        {"tile", given.tile_rows, kGridLanes, 16},
        {"tile", given.tile_columns, kGridLanes, 16},
        {"k_block", given.k_block, kLeastKBlock, 64},
        {"buffers", given.buffers, 1, 2}}) {
    if (value < least || value > most || value != FloorPower(value))
      return absl::StrCat("`", field, "` takes powers of two from ", least,
                          " to ", most);
  }
  // A part runs all its rounds, however few steps there are.
  const int64_t longest_part = std::max(chosen.k_part, kLongestGivenPart);
  if (given.k_part % kSumBlock != 0 || given.k_part > longest_part)
    return absl::StrCat("`k_part` takes multiples of ", kSumBlock, " up to ",
                        longest_part);
  if (given.items() < 2 || given.items() > limits.items)
    return absl::StrCat("a group has from 2 to ", limits.items, " work-items");
  if (!FitsLocalMemory(product, given, limits))
    return absl::StrCat("a group has only ", limits.local_bytes,
                        " bytes of local memory");
  return std::nullopt;
}

// One buffer each leaves room for the block of weights between them.
std::optional<AttentionPlans> ChooseAttentionPlans(const GridProduct& scores,
                                                   const GridProduct& values,
                                                   const Stmt& reads,
                                                   const GroupLimits& limits,
                                                   Scheduler& scheduler) {
  constexpr ProductPlan kBlock = {.item_rows = kAttentionRows / kGridLanes,
                                  .item_columns = 16,
                                  .tile_rows = kGridLanes,
                                  .tile_columns = kGridLanes,
                                  .k_block = kUsualKBlock};
  constexpr int64_t kMostTileColumns = 8;
  AttentionPlans plans = {ChooseAccesses(kBlock, scores, scheduler), kBlock};
  // A mask is read by one work-item after another, and not as vectors.
  const Strides strides =
      ProbeOf(scores, scheduler).StridesAlong(reads, scores.columns);
  plans.scores.lanes =
      strides.consecutive > 0 ? 1 : LanesFor(values.contraction().accumulator);
  // One group must have all the columns, or each would compute the scores.
  plans.values.tile_columns = CeilPower(Blocks(
      EstimateTrips(values.columns.loops(), INT64_MAX), kBlock.item_columns));
  if (plans.values.tile_columns > kMostTileColumns ||
      kBlock.items() > limits.items)
    return std::nullopt;
  plans.values = ChooseAccesses(plans.values, values, scheduler);
  plans.values.a = {Along::kSteps, plans.scores.lanes};
  plans.values.a_block = kBlock.columns();
  return plans;
}

std::optional<FoldPlan> ChooseRowPlan(const FusedLoops& rows,
                                      const FusedLoops& steps, const Stmt& code,
                                      const GroupLimits& limits,
                                      Scheduler& scheduler) {
  AccessProbe probe(scheduler.facts(), {rows.loops(), steps.loops()});
  const int64_t lanes = probe.AlignedLanes(code, steps);
  const int64_t items = MostItemsToFold(limits, 1);
  // Each part has a few vectors, and the parts of a row fill a sector.
  const int64_t parts =
      std::min(items, std::max(FloorPower(steps.estimate() / 8),
                               kSectorBytes / NarrowestLoad(code) / lanes));
  if (parts < 2) return std::nullopt;
  return FoldPlan{parts,
                  std::min(items / parts, CeilPower(rows.estimate())),
                  {Along::kSteps, lanes}};
}

std::optional<FoldPlan> ChooseFoldPlan(const GridFold& fold,
                                       const GroupLimits& limits,
                                       Scheduler& scheduler) {
  constexpr int64_t kShortRow = 16;
  constexpr int64_t kShortColumn = 64;
  const FusedLoops results(fold.nest.loops);
  const Evaluate code(fold.term);
  const int64_t steps = fold.steps.estimate();
  const int64_t least_results = EstimateTrips(results.loops(), 1);
  AccessProbe probe(scheduler.facts(), {results.loops(), fold.steps.loops()});
  const Strides across = probe.StridesAlong(code, results);
  const Strides along = probe.StridesAlong(code, fold.steps);
  const bool is_sum_of_blocks =
      fold.nest.contraction && fold.nest.contraction->block_term;

  std::optional<FoldPlan> plan;
  if (across.consecutive > 0 && across.scattered == 0) {
    if (is_sum_of_blocks ||
        (steps >= kShortColumn && least_results < kEnoughItems))
      plan = FoldAcross(fold, probe, limits);
  } else if (along.consecutive > 0 && along.scattered == 0
                 ? EstimateTrips({fold.steps.loops().back()}, kShortRow) >=
                           kShortRow ||
                       steps >= kShortColumn
                 : steps >= kShortColumn && results.estimate() < limits.items) {
    plan = ChooseRowPlan(results, fold.steps, code, limits, scheduler);
  }
  if (plan && steps >= 4 * kStepsInPart &&
      results.estimate() < plan->results * kEnoughGroups)
    plan->k_part = kStepsInPart;
  return plan;
}

}  // namespace weft
