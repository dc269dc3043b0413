#include "transforms/schedule/gpu/grid_schedule.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/loop/primitives/accumulation.h"
#include "transforms/loop/primitives/strides.h"
#include "transforms/schedule/attributes.h"
#include "transforms/schedule/gpu/grid_product.h"
#include "transforms/schedule/grid.h"
#include "transforms/schedule/marked_loops.h"
#include "transforms/schedule/scheduler.h"

namespace weft {
namespace {

// A shorter run does not repay the barriers of a tree.
constexpr int64_t kLeastLengthForATree = 64;

// Neighbouring work-items take neighbouring elements, or vectors of them.
Stmt ElementForEachItem(LoopNest nest, int64_t items, Scheduler& scheduler) {
  if (nest.loops().empty()) return nest.Build();
  const Loop last = nest.loops().back();
  if (AsInt(FloorMod(last.extent, kGridLanes)) == 0 &&
      !Contains<Reduce>(nest.body()) &&
      StridesAlong(nest.body(), last.var).scattered == 0) {
    const Var lane = nest.Split(last.var, kGridLanes, Tail::kGuard).inner;
    nest = LoopNest(
        {nest.loops().begin(), nest.loops().end() - 1},
        For(lane, Index(kGridLanes), nest.body(), ForKind::kVectorized));
  }
  return scheduler.VectorizeMarked(
      scheduler.Flatten(OnWorkItems(std::move(nest), items)));
}

// Each work-item folds every so-manyth element of the last axis, and the group
// then folds halves of those in local memory. Null if that does not apply.
Stmt TreeForEachGroup(const ReductionNest& nest, int64_t most_items,
                      Scheduler& scheduler) {
  const Reduce& reduce = nest.reduce;
  const std::optional<BinaryOp> op = reduce.combiner().AsOperator();
  if (!op || !MayReorder(*op, reduce.dtype(), scheduler.context().strict_fp) ||
      reduce.condition() || reduce.axes().empty())
    return {};
  const Axis& last = reduce.axes().back();
  const Strides strides = StridesAlong(reduce.source(), last.var());
  const int64_t length =
      AsInt(last.end() - last.begin()).value_or(kTypicalExtent / 3);
  if (strides.consecutive == 0 || strides.scattered > 0 ||
      !IsDimension(last.begin()) || !IsDimension(last.end()) ||
      length < kLeastLengthForATree || most_items < 2) {
    return {};
  }
  const auto items = static_cast<int64_t>(
      std::bit_floor<uint64_t>(std::min(most_items, length / 4)));
  const Var partials("partials", TensorType::Static(reduce.dtype(), {items}),
                     VarKind::kMutable);
  const Var item = IndexVar("item");
  const auto each_item = [&](int64_t count, Stmt stmt) {
    return For(item, Index(count), std::move(stmt), ForKind::kItemX);
  };
  std::vector<Axis> axes(reduce.axes().begin(), reduce.axes().end());
  axes.back() = Axis(IndexVar("round"), Index(0),
                     CeilDiv(last.end() - last.begin(), items));
  const Expr position = last.begin() + (axes.back().var() * items) + item;
  const Reduce share(IdentityOf(*op, reduce.dtype()), reduce.combiner(), axes,
                     Substitute(reduce.source(), last.var(), position),
                     Lt(position, last.end()));
  std::vector<Stmt> stmts = {Alloc(partials),
                             each_item(items, Store(partials, {item}, share))};
  for (int64_t half = items / 2; half > 0; half /= 2) {
    stmts.push_back(
        each_item(half, Store(partials, {item},
                              Binary(*op, Load(partials, {item}),
                                     Load(partials, {item + half})))));
  }
  stmts.push_back(each_item(
      1, Sequence({Let(nest.result,
                       Binary(*op, reduce.init(), Load(partials, {Index(0)}))),
                   nest.epilogue})));
  return scheduler.Flatten(OnWorkGroups(LoopNest(nest.loops, Sequence(stmts))));
}

Stmt ScheduleNest(const Stmt& root, const GridLimits& limits,
                  Scheduler& scheduler) {
  LoopNest nest = ParallelNestAt(root, scheduler.site());
  if (!ComputesOneElement(nest.body()) ||
      (nest.loops().empty() && !Contains<Reduce>(root)))
    return {};
  scheduler.Simplify(nest);
  if (EstimateTrips(nest.loops(), 1) == 0) return Nop();
  const bool has_data_bounds = scheduler.HasDataBounds(nest, root);
  if (const auto reduction = ReductionNest::Of(nest.loops(), nest.body());
      reduction && !has_data_bounds) {
    if (Stmt tiled = TileProduct(*reduction, limits, scheduler)) return tiled;
    if (Stmt tree = TreeForEachGroup(
            *reduction, std::min(limits.items, limits.local_bytes / 8),
            scheduler))
      return tree;
  }
  return nest.loops().empty()
             ? Stmt()
             : ElementForEachItem(std::move(nest), limits.items, scheduler);
}

}  // namespace

absl::Status ScheduleOnGrid(Module& module, const PassContext& context,
                            const PassOptions& options) {
  GridLimits limits;
  WEFT_ASSIGN_OR_RETURN(limits.items,
                        NumberOption(options, "items", limits.items, 1, 1024));
  WEFT_ASSIGN_OR_RETURN(
      limits.local_bytes,
      NumberOption(options, "local", limits.local_bytes, 0, INT32_MAX));
  return OnFunctions(
      Level::kKernel, [&](Function kernel) -> absl::StatusOr<Function> {
        if (kernel.attributes().Find(kPlanAttribute))
          return ErrorAt(kernel.span(),
                         "a plan is for a processor, and this kernel is "
                         "scheduled for a GPU; remove the plan");
        if (IsScheduled(kernel))
          return CarryOutMarks(std::move(kernel), context);
        Site site(kernel, context);
        Scheduler scheduler(kernel, site);
        // A result of one element has no loop around it.
        Stmt body = ScheduleNest(kernel.body(), limits, scheduler);
        if (!body)
          body = MapOutsideLoops(kernel.body(), site, [&](const Stmt& stmt) {
            return stmt.Is<For>() ? ScheduleNest(stmt, limits, scheduler)
                                  : Stmt();
          });
        if (!StructuralEqual(body, kernel.body()))
          kernel.set_body(std::move(body));
        return kernel;
      })(module, context, options);
}

}  // namespace weft
