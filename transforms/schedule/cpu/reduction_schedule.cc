#include "transforms/schedule/cpu/reduction_schedule.h"

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/partition.h"
#include "transforms/loop/primitives/reductions.h"
#include "transforms/loop/primitives/strides.h"
#include "transforms/schedule/cpu/few_rows.h"
#include "transforms/schedule/cpu/regroup.h"
#include "transforms/schedule/cpu/tile/builder.h"
#include "transforms/schedule/cpu/tile/chooser.h"

namespace weft {
namespace {

// Grouped convolution reads channel floordiv(c, n) * m + k. Splitting c by n
// leaves a product in each group.
std::optional<ReductionNest> SplitAtDivisor(const ReductionNest& nest,
                                            Scheduler& scheduler) {
  if (nest.loops.empty()) return std::nullopt;
  const Loop& column = nest.loops.back();
  // It is a product already, and the quotient only finds a weight's byte or
  // scale.
  if (nest.contraction && !Uses(nest.contraction->a.value, column.var))
    return std::nullopt;
  std::optional<int64_t> divisor;
  Walk(nest.reduce, [&](const Binary& binary) {
    if (binary.op() == BinaryOp::kFloorDiv && binary.lhs() == column.var)
      divisor = AsInt(binary.rhs());
  });
  const std::optional<int64_t> extent = AsInt(column.extent);
  if (!divisor || !extent || *divisor < 2 || *extent % *divisor != 0)
    return std::nullopt;
  LoopNest split(nest.loops, nest.Body());
  split.Split(column.var, *divisor, Tail::kGuard);
  scheduler.Simplify(split);
  return ReductionNest::Of(split.loops(), split.body());
}

ReductionNest ColumnsOf(const ReductionNest& nest, const Expr& first,
                        const Expr& count) {
  const LoopNest piece =
      PieceOf(LoopNest(nest.loops, nest.Body()), first, count);
  return ReductionNest::Of(piece.loops(), piece.body()).value();
}

// Whether a step of `outer` takes `source` as far as all the steps of `inner`.
bool AreOneRun(const Expr& source, const Axis& outer, const Axis& inner,
               Facts& facts) {
  bool are_one_run = AsInt(outer.begin()) == 0 && AsInt(inner.begin()) == 0 &&
                     !Uses(inner, outer.var()) &&
                     facts.ProveLessOrEqual(Index(0), outer.end()) &&
                     facts.ProveLessOrEqual(Index(0), inner.end());
  const Expr rest = Rewrite(source, [&](const Load& load) {
    for (const Expr& index : load.indices()) {
      are_one_run &= SameDimension(
          Substitute(index, outer.var(), outer.var() + 1),
          Substitute(index, inner.var(), inner.var() + inner.end()));
    }
    return Number(load.type(), 0);
  });
  return are_one_run && !Uses(rest, outer.var()) && !Uses(rest, inner.var());
}

// A fold over the rows and columns of a plane becomes one along all its
// elements, so that only its end needs a mask. Null for any other nest.
Stmt ScheduleAsOneRun(const ReductionNest& nest, Scheduler& scheduler,
                      GivenPlans* plans) {
  const List<Axis> axes = nest.reduce.axes();
  if (nest.contraction && !nest.contraction->columns.empty()) return {};
  if (axes.size() < 2 || nest.reduce.condition() || !scheduler.is_generated() ||
      StridesAlong(nest.reduce.source(), axes.back().var()).consecutive == 0)
    return {};
  const Stmt flat = scheduler.Flatten(Evaluate(nest.reduce));
  const List<Stmt> stmts = StatementsOf(flat);
  const auto* reduce = stmts.back().As<Evaluate>().value().TryAs<Reduce>();
  if (reduce == nullptr) return {};
  std::vector<Axis> fused(reduce->axes().begin(), reduce->axes().end());
  const Axis inner = fused.back();
  fused.pop_back();
  const Axis outer = fused.back();
  if (!AreOneRun(reduce->source(), outer, inner, scheduler.facts())) return {};
  fused.back() = Axis(inner.var(), Index(0),
                      CanonicalDimension(outer.end() * inner.end()));
  const Reduce run(reduce->init(), reduce->combiner(), fused,
                   Substitute(reduce->source(), outer.var(), Index(0)));
  return Sequence(
      {Sequence(stmts.first(stmts.size() - 1)),
       ScheduleReduction({nest.loops, nest.result, run, nest.epilogue},
                         scheduler, plans)});
}

}  // namespace

Stmt ScheduleReduction(const ReductionNest& nest, Scheduler& scheduler,
                       GivenPlans* plans) {
  if (Stmt run = ScheduleAsOneRun(nest, scheduler, plans)) return run;
  const auto schedule = [&](const ReductionNest& each) {
    const std::optional<Plan> few_rows = ChooseFewRowsPlan(each, scheduler);
    Plan plan = few_rows ? *few_rows : ChoosePlan(each, scheduler);
    // A regrouped product comes after its tests, which have no loops, and
    // before the form that it falls back on.
    if (plans != nullptr && each.loops.empty() == nest.loops.empty())
      plan = std::exchange(plans, nullptr)->Take(each, plan, scheduler);
    return FollowPlan(each, plan, scheduler);
  };
  const ReductionNest split = SplitAtDivisor(nest, scheduler).value_or(nest);
  const Stmt regrouped = ScheduleRegrouped(split, scheduler, schedule);
  return regrouped ? regrouped : schedule(split);
}

Stmt FollowPlan(const ReductionNest& nest, const Plan& plan,
                Scheduler& scheduler) {
  scheduler.context().Remark(nest.span(), PrintPlan(plan));
  if (plan.dot_columns > 0) return BuildDots(nest, plan, scheduler);
  if (plan.k_part > 0)
    return BuildParts(nest, plan, scheduler,
                      [&](const ReductionNest& each, const Plan& own) {
                        return FollowPlan(each, own, scheduler);
                      });
  if (plan.tile_rows > 0) {
    if (plan.peeled == 0) return BuildTiles(nest, plan, scheduler);
    const Expr whole = nest.loops.back().extent - plan.peeled;
    const ReductionNest rest = ColumnsOf(nest, whole, Index(plan.peeled));
    return Sequence(
        {Scope(FollowPlan(rest, ChooseTilePlan(rest, plan.summation, scheduler),
                          scheduler)),
         BuildTiles(ColumnsOf(nest, Index(0), whole), plan, scheduler)});
  }
  const Stmt reduction =
      plan.rfactor > 0 ? RFactor(nest.Binding(), static_cast<int>(plan.rfactor),
                                 scheduler.LanesFor(nest.Body()))
                       : nest.Binding();
  LoopNest loops(nest.loops, Sequence({reduction, nest.epilogue}));
  Scheduler::ShareAmongThreads(loops, plan.threads ? nest.loops.size() : 0);
  return plan.rfactor > 0
             ? scheduler.VectorizeMarked(scheduler.Flatten(loops.Build()))
             : loops.Build();
}

}  // namespace weft
