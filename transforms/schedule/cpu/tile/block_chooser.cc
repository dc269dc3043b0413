#include "transforms/schedule/cpu/tile/block_chooser.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "ir/walk.h"
#include "target/instructions.h"
#include "transforms/schedule/cpu/tile/axes.h"
#include "transforms/schedule/cpu/tile/packing.h"

namespace weft {
namespace {

constexpr int64_t kMostRows = 8;
// A broadcast of A serves both.
constexpr int64_t kVectors = 2;
// They hold B as it is stored and as it is decoded, a broadcast, a product and
// constants.
constexpr int64_t kWorkingRegisters = 8;

bool CanPackAll(const ReductionNest& nest, const TileAxes& axes,
                Scheduler& scheduler) {
  const Contraction& product = *nest.contraction;
  return axes.BroadcastsA() &&
         IsNarrowWeight(product.b, axes.column.var, scheduler) &&
         CanPack(product.b, nest, scheduler) &&
         !Any(product.block_term->value, [&](const Load& load) {
           return Uses(load, axes.column.var) &&
                  !(IsConstant(load, scheduler) &&
                    IsSafeToCopy(load, nest, scheduler));
         });
}

// Sets the cheapest instruction that is exact, and gives it.
std::optional<DotInstruction> ChooseDot(const ReductionNest& nest, Plan& plan,
                                        Scheduler& scheduler) {
  const Contraction& product = *nest.contraction;
  const Interval a = scheduler.facts().Bounds(product.a.value);
  const Interval b = scheduler.facts().Bounds(product.b.value);
  const Loop& step = product.reduction.back();
  std::vector<DotInstruction> dots = DotInstructionsOf(scheduler.target());
  std::erase_if(dots, [&](const DotInstruction& dot) {
    return dot.lanes != plan.lanes || *AsInt(step.extent) % dot.group() != 0 ||
           !(dot.Suits(a, b) || dot.Suits(b, a));
  });
  if (dots.empty() || !CanPack(product.a, nest, scheduler)) return std::nullopt;
  const DotInstruction dot = std::ranges::min(
      dots, {},
      [](const DotInstruction& each) { return each.cost / each.group(); });
  plan.dot = dot.name;
  plan.swaps_dot = !dot.Suits(a, b);
  if (!IsStoredFor(dot, plan.swaps_dot, product)) plan.a = Source::kCopied;
  return dot;
}

}  // namespace

std::optional<Plan> ChooseBlockPlan(const ReductionNest& nest,
                                    Scheduler& scheduler) {
  if (nest.loops.empty()) return std::nullopt;
  const TileAxes axes(nest);
  const Contraction& product = *nest.contraction;
  const TargetDescription& target = scheduler.target();
  Plan plan = {
      .lanes = std::max(
          1, target.vector_bytes / std::max(4, ByteWidth(nest.reduce.dtype()))),
      .b = Source::kPanels,
      .prefetches = true,
      .summation = ChooseSummation(nest.reduce, scheduler.context().strict_fp)};
  if (!CanPackAll(nest, axes, scheduler) ||
      (plan.summation.order == SumOrder::kAsDefined &&
       !CanAddAsDefined(nest.reduce, 1)))
    return std::nullopt;

  const std::optional<DotInstruction> dot = ChooseDot(nest, plan, scheduler);
  const int64_t group = dot ? dot->group() : 1;
  const int64_t length = *AsInt(product.reduction.back().extent);
  const Interval codes = scheduler.facts().Bounds(product.b.value);
  plan.nibbles = codes.min >= 0 && codes.max <= 15 && length % (2 * group) == 0;

  // Written out, a block can be added up in the 16 bits of an instruction that
  // saturates. A long sum cuts its innermost loop, which must be that of the
  // blocks.
  const bool is_whole =
      (dot && dot->saturates) || plan.summation.order != SumOrder::kPlain;
  plan.k_unroll = is_whole ? length : std::gcd(length, 4 * group);
  // The tile holds the blocks' sums. The totals may wait in memory, being used
  // far less.
  plan.tile_rows = std::clamp<int64_t>(
      (target.vector_registers - kWorkingRegisters) / kVectors, 1,
      std::clamp<int64_t>(EstimateTrips(axes.rows, kTypicalExtent), 1,
                          kMostRows));
  plan.tile_columns = kVectors * plan.lanes;
  plan.single_row = scheduler.blocks().empty() &&
                    std::ranges::any_of(axes.rows, [](const Loop& row) {
                      return !row.extent.Is<IntConst>();
                    });

  // A block of A's rows stays in the second-level cache while the panels pass.
  const int64_t steps = EstimateTrips(product.reduction, kTypicalExtent);
  plan.m_block = std::clamp<int64_t>(
      target.l2_bytes / 4 /
          std::max<int64_t>(1, steps * plan.tile_rows * 4 / group),
      4, 32);
  plan.threads = scheduler.IsWorthThreads(
      scheduler.EstimateElements(nest.loops) * steps / (plan.lanes * group));
  return plan;
}

}  // namespace weft
