#include "transforms/schedule/cpu/reduction_schedule.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "ir/arithmetic.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/accumulation.h"
#include "transforms/loop/primitives/reductions.h"
#include "transforms/loop/primitives/strides.h"
#include "transforms/schedule/cpu/tile/tiled_reduction.h"

namespace weft {
namespace {

const Let& BindingOf(const LoopNest& nest) {
  return StatementsOf(nest.body())[0].As<Let>();
}

// Grouped convolution reads channel floordiv(c, n) * m + k. Splitting c by n
// leaves a product in each group.
void SplitAtDivisor(LoopNest& nest, Scheduler& scheduler) {
  const Loop column = nest.loops().back();
  std::optional<int64_t> divisor;
  Walk(BindingOf(nest), [&](const Binary& binary) {
    if (binary.op() == BinaryOp::kFloorDiv && binary.lhs() == column.var) {
      divisor = AsInt(binary.rhs());
    }
  });
  const std::optional<int64_t> extent = AsInt(column.extent);
  if (!divisor || !extent || *divisor < 2 || *extent % *divisor != 0) return;
  nest.Split(column.var, *divisor, Tail::kGuard);
  scheduler.Simplify(nest);
}

// Whether the fold can be dealt out to lanes that read consecutive elements.
bool RunsAlongLastAxis(const Reduce& reduce, int lanes,
                       const PassContext& context) {
  const std::optional<BinaryOp> op = reduce.combiner().AsOperator();
  const bool can_reorder =
      op && MayReorder(*op, reduce.dtype(), context.strict_fp);
  if (!can_reorder || reduce.condition() || reduce.axes().empty() ||
      lanes < 2) {
    return false;
  }
  const Axis& last = reduce.axes().back();
  const Strides strides = StridesAlong(reduce.source(), last.var());
  return strides.consecutive > 0 && strides.scattered == 0 &&
         IsDimension(last.begin()) && IsDimension(last.end()) &&
         AsInt(last.end() - last.begin()).value_or(lanes) >= lanes;
}

Stmt ScheduleAlongLastAxis(LoopNest nest, int lanes, Scheduler& scheduler) {
  const Let binding = BindingOf(nest);
  const Axis& last = binding.value().As<Reduce>().axes().back();
  const int64_t length =
      AsInt(last.end() - last.begin()).value_or(kTypicalExtent);
  // Several accumulators hide the latency of a step, if the run repays their
  // sum.
  const int64_t vectors = length / lanes;
  const int width = lanes * (vectors >= 32 ? 4 : (vectors >= 8 ? 2 : 1));
  nest.set_body(Sequence({DealReductionToLanes(binding, width),
                          Sequence(StatementsOf(nest.body()).subspan(1))}));
  scheduler.Parallelize(nest, nest.loops().size(),
                        scheduler.EstimateElements(nest.loops()) *
                            std::min<int64_t>(length / lanes, 1 << 20));
  return scheduler.VectorizeMarked(scheduler.Flatten(nest.Build()));
}

}  // namespace

Stmt ScheduleReduction(LoopNest nest, Scheduler& scheduler) {
  const int lanes = scheduler.LanesFor(nest.body());
  if (!nest.loops().empty()) SplitAtDivisor(nest, scheduler);
  const bool can_deal = RunsAlongLastAxis(BindingOf(nest).value().As<Reduce>(),
                                          lanes, scheduler.context());
  if (!nest.loops().empty()) {
    TiledReduction tiled(nest, lanes, scheduler);
    if (tiled.KeepsStrictOrder() &&
        (!can_deal || tiled.HasConsecutiveColumns()))
      return tiled.Build();
  }
  if (can_deal) return ScheduleAlongLastAxis(std::move(nest), lanes, scheduler);
  scheduler.Parallelize(
      nest, nest.loops().size(),
      scheduler.EstimateElements(nest.loops()) * kTypicalExtent);
  return nest.Build();
}

}  // namespace weft
