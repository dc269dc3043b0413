#include "backends/opencl/stages.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/module.h"
#include "ir/stack.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/unroll.h"
#include "transforms/schedule/grid.h"

namespace weft::opencl {
namespace {

// A CPU's driver keeps all the private buffers of a group on one stack.
constexpr int64_t kMaxPrivateBytes = int64_t{2} << 20;
constexpr int64_t kLocalAlignment = 128;

bool ReadsWhatMayChange(const Node& code) {
  return Any(code, [](const Node& node) {
    return node.Is<Call>() ||
           (node.Is<Load>() && node.As<Load>().buffer().As<Var>().is_mutable());
  });
}

bool IsDeclaration(const Stmt& stmt) {
  return (stmt.Is<Let>() || stmt.Is<Alloc>() || stmt.Is<View>() ||
          stmt.Is<Assert>()) &&
         !ReadsWhatMayChange(stmt);
}

bool HasGroups(const Stmt& stmt) {
  return Any(stmt, [](const For& loop) { return IsGroupLoop(loop); });
}

// The size of the groups that `body`, which all their work-items run, needs. It
// is 0 unless each statement is a loop over work-items, or the same for them
// all.
int64_t ItemsFor(const Stmt& body) {
  int64_t items = 1;
  const bool is_uniform = Walk(body, [&](const Stmt& stmt) {
    if (stmt.Is<For>() && IsItemLoop(stmt.As<For>())) {
      const LoopNest nest = LoopNest::Of(stmt, IsItemLoop);
      items = std::max(items, EstimateTrips(nest.loops(), INT32_MAX));
      return nest.loops().empty() ? WalkStep::kStop : WalkStep::kSkip;
    }
    const bool differs =
        stmt.Is<Store>() || stmt.Is<Cfg>() ||
        std::ranges::any_of(stmt.children(), [](const Node& child) {
          return child.Is<Expr>() && ReadsWhatMayChange(child);
        });
    return differs ? WalkStep::kStop : WalkStep::kContinue;
  });
  return is_uniform ? items : 0;
}

int64_t LocalBytes(const Stmt& body, int64_t items) {
  int64_t bytes = 0;
  for (const Var& buffer : LocalBuffers(body, items)) {
    const int64_t size = FixedBytes(buffer).value_or(0);
    bytes += (size + kLocalAlignment - 1) / kLocalAlignment * kLocalAlignment;
  }
  return bytes;
}

// Of the buffers that one work-item allocates for itself.
int64_t PrivateBytes(const Stmt& body) {
  int64_t bytes = 0;
  Walk(body, [&](const For& loop) {
    if (!IsItemLoop(loop)) return WalkStep::kContinue;
    Walk(loop, [&](const Alloc& alloc) {
      bytes += FixedBytes(alloc.buffer()).value_or(0);
    });
    return WalkStep::kSkip;
  });
  return bytes;
}

// An index that is 1 where `condition` holds, and otherwise 0. It is null
// unless the condition only compares indices with constants.
Expr Indicator(const Expr& condition) {
  if (const auto* logical = condition.TryAs<Logical>()) {
    const Expr a = WithStack([&] { return Indicator(logical->lhs()); });
    const Expr b = WithStack([&] { return Indicator(logical->rhs()); });
    if (!a || !b) return {};
    return logical->op() == LogicalOp::kAnd ? Min(a, b) : Max(a, b);
  }
  const auto* compare = condition.TryAs<Compare>();
  if (compare == nullptr || compare->op() != CompareOp::kLt ||
      !compare->lhs().type().IsScalar(DType::kIndex))
    return {};
  // Clamping comes first, so that the difference cannot overflow.
  const auto step = [](const Expr& x, int64_t below) {
    return Min(Max(x, Index(below)), Index(below + 1)) - Index(below);
  };
  if (const auto bound = AsInt(compare->rhs()); bound && *bound > INT64_MIN)
    return Index(1) - step(compare->lhs(), *bound - 1);
  if (const auto bound = AsInt(compare->lhs()); bound && *bound < INT64_MAX)
    return step(compare->rhs(), *bound);
  return {};
}

class Planner {
 public:
  Planner(const Function& kernel, const Device& device)
      : kernel_(kernel), device_(device) {}

  std::vector<StagePlan> Plan() && {
    const List<Stmt> all = StatementsOf(kernel_.body());
    const bool returns_early =
        !all.empty() &&
        (Contains<Return>(Sequence(all.first(all.size() - 1))) ||
         (!all.back().Is<Return>() && Contains<Return>(all.back())));
    if (returns_early || !HasGroups(kernel_.body()))
      return {{.declarations = {}, .groups = {}, .body = kernel_.body()}};
    Split(kernel_.body(), {});
    for (StagePlan& stage : stages_) DropUnusedDeclarations(stage);
    return std::move(stages_);
  }

 private:
  void Split(const Stmt& body, std::vector<Stmt> declarations) {
    std::vector<Stmt> serial;
    // No stage has yet run the latest declarations, which may fail.
    bool is_unchecked = false;
    const auto flush = [&] {
      if (!serial.empty() || is_unchecked)
        stages_.push_back(
            {declarations, {}, 1, Sequence(std::exchange(serial, {}))});
      is_unchecked = false;
    };
    const List<Stmt> stmts = StatementsOf(body);
    for (size_t i = 0; i < stmts.size(); ++i) {
      const Stmt& stmt = stmts[i];
      const auto* branch = stmt.TryAs<If>();
      if (IsDeclaration(stmt)) {
        if (!serial.empty()) flush();
        declarations.push_back(stmt);
        is_unchecked |= MayFail(stmt);
      } else if (stmt.info().exports) {
        serial.insert(serial.end(), stmts.begin() + i, stmts.end());
        break;
      } else if (std::optional<StagePlan> launch =
                     AsLaunch(stmt, declarations)) {
        flush();
        stages_.push_back(*std::move(launch));
      } else if (stmt.Is<Scope>() && HasGroups(stmt)) {
        flush();
        WithStack([&] { Split(stmt.As<Scope>().body(), declarations); });
      } else if (branch != nullptr && HasGroups(stmt) &&
                 !ReadsWhatMayChange(branch->condition())) {
        is_unchecked |= Contains<Checked>(branch->condition());
        flush();
        SplitIf(*branch, /*is_then=*/true, declarations);
        SplitIf(*branch, /*is_then=*/false, declarations);
      } else {
        serial.push_back(stmt);
      }
    }
    flush();
  }

  void SplitIf(const If& branch, bool is_then, std::vector<Stmt> declarations) {
    const Expr& condition = branch.condition();
    declarations.push_back(
        If(is_then ? Not(condition) : condition, Return(Expr())));
    const size_t first = stages_.size();
    WithStack([&] {
      Split(is_then ? branch.then_body() : branch.else_body(), declarations);
    });
    const Expr holds = Indicator(condition);
    for (size_t i = first; holds && i < stages_.size(); ++i)
      stages_[i].guards.push_back(is_then ? holds : Index(1) - holds);
  }

  // A launch may have no work-group, so it cannot be left to find these errors.
  bool MayFail(const Stmt& declaration) const {
    if (const auto* view = declaration.TryAs<View>();
        view != nullptr && IsViewOfWhole(*view))
      return false;
    if (declaration.Is<Alloc>() && IsGenerated(kernel_)) return false;
    return !declaration.Is<Let>() || Contains<Checked>(declaration);
  }

  bool FollowsFromShapes(const Expr& dim, List<Stmt> declarations,
                         int& budget) const {
    if (--budget < 0) return false;
    if (const auto* binary = dim.TryAs<Binary>())
      return FollowsFromShapes(binary->lhs(), declarations, budget) &&
             FollowsFromShapes(binary->rhs(), declarations, budget);
    if (AsInt(dim) || std::ranges::count(kernel_.symbols().vars(), dim) > 0)
      return true;
    if (std::ranges::count(kernel_.params(), dim) > 0)
      return IsGenerated(kernel_);
    const auto* const binding =
        std::ranges::find_if(declarations, [&](const Stmt& stmt) {
          return stmt.Is<Let>() && stmt.As<Let>().var() == dim;
        });
    return binding != declarations.end() &&
           FollowsFromShapes(binding->As<Let>().value(), declarations, budget);
  }

  // Leaves out the lets and views that it does not use, and so their slots.
  void DropUnusedDeclarations(StagePlan& plan) const {
    absl::flat_hash_set<Var> used;
    const auto use = [&](const Node& code) {
      Walk<Sharing::kDag>(code, [&](const Var& var) { used.insert(var); });
    };
    use(plan.body);
    for (const Loop& loop : plan.groups) use(loop.extent);
    std::vector<Stmt> kept;
    for (const Stmt& stmt : plan.declarations | std::views::reverse) {
      const auto* let = stmt.TryAs<Let>();
      const auto* view = stmt.TryAs<View>();
      const bool is_idle =
          (let != nullptr && !used.contains(let->var())) ||
          (view != nullptr && !used.contains(view->buffer()) &&
           std::ranges::count(kernel_.params(), view->source()) > 0);
      if (is_idle && !MayFail(stmt)) continue;
      use(stmt);
      kept.push_back(stmt);
    }
    plan.declarations.assign(kept.rbegin(), kept.rend());
  }

  std::optional<StagePlan> AsLaunch(
      const Stmt& stmt, const std::vector<Stmt>& declarations) const {
    const LoopNest nest = LoopNest::Of(stmt, [&](const For& loop) {
      // The extent has a few nodes more than the bounds.
      int budget = kMaxHostNodes / 2;
      return IsGroupLoop(loop) &&
             FollowsFromShapes(loop.end() - loop.begin(), declarations, budget);
    });
    if (nest.loops().empty() || !CanRunOnWorkItems(nest.body()))
      return std::nullopt;
    // A single work-item can always do a whole group's work.
    const int64_t items = ItemsFor(nest.body());
    const bool fits = items > 0 && items <= device_.max_items &&
                      items * PrivateBytes(nest.body()) <= kMaxPrivateBytes &&
                      LocalBytes(nest.body(), items) <= device_.local_bytes;
    return StagePlan{declarations, nest.loops(), fits ? items : 1, nest.body(),
                     stmt};
  }

  const Function& kernel_;
  const Device& device_;
  std::vector<StagePlan> stages_;
};

}  // namespace

std::vector<StagePlan> PlanStages(const Function& kernel,
                                  const Device& device) {
  return Planner(kernel, device).Plan();
}

bool CountsItems(const For& loop) {
  return AsInt(loop.begin()) == 0 && AsInt(loop.step()) == 1 &&
         LoopNest::Of(loop, IsItemLoop).loops().size() == 1;
}

bool HasRowForEachItem(const Stmt& group, const Var& buffer, int64_t items) {
  if (DimsOf(buffer).empty() || AsInt(DimsOf(buffer)[0]) != items ||
      Any(group, [&](const View& view) { return view.source() == buffer; }))
    return false;
  return Walk(group, [&](const For& loop) {
    if (!IsItemLoop(loop)) return WalkStep::kContinue;
    const bool is_the_item = CountsItems(loop);
    const bool strays = Any(loop.body(), [&](const Node& node) {
      const bool is_access =
          (node.Is<Load>() || node.Is<Store>()) && node.children()[0] == buffer;
      return is_access && (!is_the_item || node.children()[1] != loop.var());
    });
    return strays ? WalkStep::kStop : WalkStep::kSkip;
  });
}

std::vector<Var> LocalBuffers(const Stmt& group, int64_t items) {
  std::vector<Var> buffers;
  Walk(group, [&](const Stmt& stmt) {
    if (const auto* alloc = stmt.TryAs<Alloc>();
        alloc != nullptr && !HasRowForEachItem(group, alloc->buffer(), items))
      buffers.push_back(alloc->buffer());
    return stmt.Is<For>() && IsItemLoop(stmt.As<For>()) ? WalkStep::kSkip
                                                        : WalkStep::kContinue;
  });
  return buffers;
}

bool IsViewOfWhole(const View& view) {
  const List<Expr> dims = DimsOf(view.buffer());
  return AsInt(view.offset()) == 0 && dims.size() == 1 &&
         SameDimension(dims[0], Product(DimsOf(view.source())));
}

}  // namespace weft::opencl
