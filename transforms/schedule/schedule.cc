#include "transforms/schedule/schedule.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/walk.h"
#include "transforms/loop/loop_nest.h"
#include "transforms/loop/reductions.h"
#include "transforms/schedule/map_schedule.h"
#include "transforms/schedule/reduction_schedule.h"
#include "transforms/schedule/scheduler.h"

namespace weft {
namespace {

// Larger bodies are not worth unrolling, and deeper nests have nothing to gain.
constexpr int kMaxNodes = 1 << 14;
constexpr size_t kMaxLoops = kMaxRank;

// Whether `body` is lets and then one store, all in plain scalar code.
bool ComputesOneElement(const Stmt& body) {
  const List<Stmt> stmts = StatementsOf(body);
  if (stmts.empty() || !stmts.back().Is<Store>() ||
      !std::all_of(stmts.begin(), stmts.end() - 1,
                   [](const Stmt& s) { return s.Is<Let>(); })) {
    return false;
  }
  int nodes = 0;
  return Walk(body, [&](const Expr& expr) {
    return ++nodes > kMaxNodes || expr.lanes() > 1 || expr.Is<Call>()
               ? WalkStep::kStop
               : WalkStep::kContinue;
  });
}

// Whether a bound of `axis` uses a parameter that is data.
bool HasDataBounds(const Axis& axis, const Function& kernel,
                   const Facts& facts) {
  return std::ranges::any_of(kernel.params(), [&](const Var& param) {
    return param.type().IsScalar(DType::kIndex) && facts.IsData(param) &&
           Uses(axis, param);
  });
}

Stmt ScheduleNest(const Stmt& root, const Function& kernel,
                  Scheduler& scheduler) {
  size_t depth = 0;
  LoopNest nest = LoopNest::Of(root, [&](const For& loop) {
    // Splitting and fusing do arithmetic on the bounds, which must not wrap.
    return loop.for_kind() == ForKind::kParallel && ++depth <= kMaxLoops &&
           !scheduler.facts().IsData(loop.end() - loop.begin());
  });
  if (!ComputesOneElement(nest.body())) return root;
  scheduler.Simplify(nest);
  if (EstimateTrips(nest.loops(), 1) == 0) return Nop();
  if (Any(nest.body(), [&](const Axis& axis) {
        return HasDataBounds(axis, kernel, scheduler.facts());
      })) {
    return root;
  }
  std::optional<Stmt> body = BindReductionFirst(nest.body());
  if (!body) return ScheduleMap(std::move(nest), scheduler);
  nest.set_body(*std::move(body));
  return ScheduleReduction(std::move(nest), scheduler);
}

}  // namespace

Function Schedule(Function kernel, const PassContext& context) {
  Scheduler scheduler(kernel, context);
  // A result of one element has no loop around it.
  if (ComputesOneElement(kernel.body())) {
    kernel.set_body(ScheduleNest(kernel.body(), kernel, scheduler));
    return kernel;
  }
  std::vector<Stmt> stmts;
  for (const Stmt& stmt : StatementsOf(kernel.body())) {
    const bool is_nest =
        stmt.Is<For>() && stmt.As<For>().for_kind() == ForKind::kParallel;
    const Stmt scheduled =
        is_nest ? ScheduleNest(stmt, kernel, scheduler) : stmt;
    // The nest's variables must not meet those of a copy of it.
    const bool stands_alone = scheduled == stmt || stmt == kernel.body();
    stmts.push_back(stands_alone ? scheduled : Scope(scheduled));
  }
  if (List<Stmt>(stmts) != StatementsOf(kernel.body())) {
    kernel.set_body(Sequence(stmts));
  }
  return kernel;
}

}  // namespace weft
