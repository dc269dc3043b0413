#include "transforms/schedule/schedule.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/loops/accesses.h"
#include "ir/arithmetic.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "runtime/system/large_stack.h"
#include "transforms/loop/primitives/band.h"
#include "transforms/loop/primitives/loop_nest.h"
#include "transforms/loop/primitives/strides.h"
#include "transforms/loop/primitives/unroll.h"
#include "transforms/loop/vectorize_loops.h"
#include "transforms/schedule/attributes.h"
#include "transforms/schedule/cpu/given_plans.h"
#include "transforms/schedule/cpu/map_schedule.h"
#include "transforms/schedule/cpu/reduction_schedule.h"
#include "transforms/schedule/cpu/single_row.h"
#include "transforms/schedule/cpu/tile/block_chooser.h"
#include "transforms/schedule/cpu/winograd/winograd_schedule.h"
#include "transforms/schedule/grid.h"
#include "transforms/schedule/marked_loops.h"
#include "transforms/schedule/scheduler.h"

namespace weft {
namespace {

// `plans` is null unless a user wants to see them or has given them.
Stmt ScheduleNest(const Stmt& root, Scheduler& scheduler, GivenPlans* plans);

// As `fuse-rows` and `fuse-layers` make them.
bool IsBlockOfNests(const LoopNest& nest, const Scheduler& scheduler) {
  const List<Stmt> stmts = StatementsOf(nest.body());
  return scheduler.is_generated() && !scheduler.outer() &&
         scheduler.blocks().empty() && !nest.loops().empty() &&
         stmts.size() > 2 && std::ranges::all_of(stmts, [](const Stmt& stmt) {
           return stmt.Is<Alloc>() || stmt.Is<Let>() || stmt.Is<View>() ||
                  (stmt.Is<For>() &&
                   stmt.As<For>().for_kind() == ForKind::kParallel);
         });
}

Stmt ScheduleBlocks(const LoopNest& nest, Scheduler& scheduler,
                    GivenPlans* plans) {
  // The call chooses the size of such a block, which may be all the work.
  const bool is_chosen = StatementsOf(nest.body())[0].Is<Let>();
  const auto schedule = [&] {
    return scheduler.site().MapStatements(nest.body(), [&](const Stmt& stmt) {
      if (stmt.Is<View>()) scheduler.AddBuffer(stmt.As<View>().buffer());
      if (stmt.Is<Alloc>() && is_chosen)
        scheduler.AddBuffer(stmt.As<Alloc>().buffer());
      const Stmt scheduled =
          stmt.Is<For>() ? ScheduleNest(stmt, scheduler, plans) : Stmt();
      return scheduled ? Scope(scheduled) : stmt;
    });
  };
  if (is_chosen && nest.loops().size() == 1)
    return scheduler.InOneOrManyBlocks(nest.loops()[0], schedule);
  const int lanes = scheduler.LanesFor(nest.body());
  int64_t operations = 0;
  for (const Stmt& stmt : StatementsOf(nest.body()))
    operations +=
        EstimateTrips(LoopNest::Of(stmt).loops(), kTypicalExtent) * 2 / lanes;
  return scheduler.InBlocks(
      nest.loops(), operations * EstimateTrips(nest.loops(), kTypicalExtent),
      schedule);
}

// An extent that may be negative is `max(extent, 0)`, which matches no tensor's
// dimension, so fused subscripts would not recombine. Gives the test that must
// now guard `nest`, and assumes it.
Expr DropClampsOfExtents(LoopNest& nest, Facts& facts) {
  Expr is_entered = Bool(true);
  std::vector<Loop> loops = nest.loops();
  for (Loop& loop : loops) {
    const auto* clamp = loop.extent.TryAs<BinaryOf<BinaryOp::kMax>>();
    if (clamp == nullptr || AsInt(clamp->rhs()) != 0) continue;
    loop.extent = Expr(clamp->lhs());
    is_entered = And(std::move(is_entered), Gt(loop.extent, 0));
    facts.Assume(Gt(loop.extent, 0));
  }
  nest = LoopNest(std::move(loops), nest.body());
  return is_entered;
}

Stmt ScheduleElements(LoopNest nest, Scheduler& scheduler, GivenPlans* plans) {
  if (const std::optional<ReductionNest> reduction =
          ReductionNest::Of(nest.loops(), nest.body())) {
    const Stmt transformed = ScheduleByWinograd(*reduction, scheduler, plans);
    return transformed ? transformed
                       : ScheduleReduction(*reduction, scheduler, plans);
  }
  const std::optional<ReductionNest> blocks =
      ReductionNest::OfBlocks(nest.loops(), nest.body());
  std::optional<Plan> plan =
      blocks ? ChooseBlockPlan(*blocks, scheduler) : std::nullopt;
  if (plan && plans != nullptr) plan = plans->Take(*blocks, *plan, scheduler);
  return plan ? FollowPlan(*blocks, *plan, scheduler)
              : ScheduleMap(std::move(nest), scheduler);
}

// Null if `root` is no nest that stores one element, nor a block of such nests.
Stmt ScheduleNest(const Stmt& root, Scheduler& scheduler, GivenPlans* plans) {
  LoopNest nest = ParallelNestAt(root, scheduler.site());
  if (IsBlockOfNests(nest, scheduler))
    return ScheduleBlocks(nest, scheduler, plans);
  if (!ComputesOneElement(nest.body())) return {};
  scheduler.Simplify(nest);
  if (EstimateTrips(nest.loops(), 1) == 0) return Nop();
  if (scheduler.HasDataBounds(nest, root)) return {};
  const Facts::Scope scope(scheduler.facts());
  const Expr is_entered = DropClampsOfExtents(nest, scheduler.facts());
  const Stmt loops = ScheduleElements(std::move(nest), scheduler, plans);
  return AsInt(is_entered) == 1 ? loops : If(is_entered, loops);
}

// For an innermost loop that is in no form that a schedule takes.
Stmt VectorizeIfItPays(const For& loop, Scheduler& scheduler) {
  const int lanes = scheduler.LanesFor(loop);
  const bool is_plain = !Any(loop.body(), [](const Node& node) {
    return node.Is<For>() || node.Is<Checked>() ||
           (node.Is<Expr>() && node.As<Expr>().lanes() > 1);
  });
  if (!is_plain || !IsSmallNest(loop) || AsInt(loop.step()) != 1 ||
      loop.for_kind() == ForKind::kUnrolled ||
      TripCount(loop).value_or(lanes) < lanes) {
    return {};
  }
  const Strides strides =
      StridesAlong(WithoutLeadingLets(loop.body()), loop.var());
  // Threads gain more than lanes do, where the author has asked for them.
  if (strides.consecutive == 0 || strides.scattered > 0 ||
      loop.for_kind() == ForKind::kParallel)
    return {};
  return VectorizeBand(loop, {lanes}, VectorAccesses::kPlain, scheduler.site());
}

Stmt ScheduleBody(const Stmt& body, Scheduler& scheduler, GivenPlans* plans,
                  const Var& outer) {
  Site& site = scheduler.site();
  return site.MapStatements(body, [&](const Stmt& stmt) -> Stmt {
    const auto* loop = stmt.TryAs<For>();
    scheduler.set_outer(outer);
    Stmt scheduled;
    if (loop != nullptr ? loop->for_kind() == ForKind::kParallel
                        : stmt.Is<Store>() && Contains<Reduce>(stmt)) {
      scheduled = ScheduleNest(stmt, scheduler, plans);
    }
    if (!scheduled && loop != nullptr)
      scheduled = VectorizeIfItPays(*loop, scheduler);
    if (!scheduled) {
      return site.MapBodies(stmt, [&](const Stmt& inner) {
        return ScheduleBody(inner, scheduler, plans,
                            loop != nullptr ? loop->var() : outer);
      });
    }
    // The nest's variables must not meet those of a copy of it.
    return stmt == body ? scheduled : Scope(scheduled);
  });
}

Function ScheduleAutomatically(Function kernel, const PassContext& context,
                               GivenPlans* plans) {
  Site site(kernel, context);
  Scheduler scheduler(kernel, site);
  const auto schedule = [&](const Stmt& source, GivenPlans* own) {
    scheduler.set_outer(Var());
    // A result of one element has no loop around it.
    const Stmt nest = ScheduleNest(source, scheduler, own);
    return nest ? nest : ScheduleBody(source, scheduler, own, /*outer=*/Var());
  };
  Stmt body = schedule(kernel.body(), plans);
  if (const Var rows = RowsWorthOwnVersion(kernel, scheduler)) {
    const Facts::Scope scope(scheduler.facts());
    scheduler.facts().Assume(Eq(rows, 1));
    body = If(Eq(rows, 1),
              schedule(Instantiate(kernel.body(), {{rows, Index(1)}}), nullptr),
              body);
  }
  if (!StructuralEqual(body, kernel.body())) kernel.set_body(std::move(body));
  return kernel;
}

// Leaves `kernel` as it is if its plan does not fit.
absl::Status ScheduleKernel(Function& kernel, const PassContext& context) {
  const Expr text = kernel.attributes().Find(kPlanAttribute);
  if (!text) {
    kernel = IsScheduled(kernel)
                 ? CarryOutMarks(std::move(kernel), context)
                 : ScheduleAutomatically(std::move(kernel), context, nullptr);
    return absl::OkStatus();
  }
  if (IsScheduled(kernel))
    return absl::InvalidArgumentError("it is scheduled already");
  if (!text.Is<String>())
    return absl::InvalidArgumentError("the attribute `plan` must be a string");
  WEFT_ASSIGN_OR_RETURN(std::vector<Plan> given,
                        ParsePlans(text.As<String>().value()));
  GivenPlans plans(std::move(given));
  Function scheduled = ScheduleAutomatically(kernel, context, &plans);
  if (const absl::Status misfit = plans.status(); !misfit.ok()) {
    // Strict floats rule out most plans, and validation tries every pass with
    // them.
    const bool has_floats = Any(kernel, [](const Expr& expr) {
      return expr.type().Is<ScalarType>() && IsFloat(expr.dtype());
    });
    if (!context.strict_fp || !has_floats) return misfit;
    context.Remark(
        kernel.span(),
        "with strict floats, the given plan is dropped: ", misfit.message());
    scheduled = ScheduleAutomatically(kernel, context, nullptr);
  }
  kernel = MarkedAsScheduled(std::move(scheduled));
  return absl::OkStatus();
}

}  // namespace

std::vector<Plan> AutomaticPlans(Function kernel, const PassContext& context) {
  GivenPlans none({});
  ScheduleAutomatically(std::move(kernel), context, &none);
  return none.chosen();
}

absl::Status ScheduleKernels(Module& module, const PassContext& context) {
  constexpr size_t kStackBytes = size_t{512} << 10;
  constexpr size_t kKernelsPerThread = 4;
  std::vector<size_t> kernels;
  for (size_t i = 0; i < module.size(); ++i) {
    if (module.function(i).is_kernel()) kernels.push_back(i);
  }
  std::vector<absl::Status> faults(module.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < kernels.size(); i = next++)
      faults[kernels[i]] = ScheduleKernel(module.function(kernels[i]), context);
    return absl::OkStatus();
  };
  const size_t threads = std::min<size_t>(std::max(context.threads, 1),
                                          kernels.size() / kKernelsPerThread);
  // Whoever listens must hear of the kernels in order.
  WEFT_RETURN_IF_ERROR(threads < 2 || context.on_remark || context.on_rewrite
                           ? work()
                           : CallOnThreads(threads, kStackBytes, work));
  for (size_t i = 0; i < module.size(); ++i) {
    const auto& [name, kernel] = module.entries()[i];
    if (!faults[i].ok())
      return ErrorAt(kernel.span(), "the plan does not fit @", name, ": ",
                     faults[i].message());
  }
  return absl::OkStatus();
}

}  // namespace weft
