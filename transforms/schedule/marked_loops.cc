#include "transforms/schedule/marked_loops.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "analysis/loops/regions.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/stack.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/band.h"
#include "transforms/loop/primitives/unroll.h"
#include "transforms/loop/primitives/vectorize.h"
#include "transforms/loop/reduce_loops.h"
#include "transforms/loop/vectorize_loops.h"
#include "transforms/schedule/scheduler.h"

namespace weft {
namespace {

constexpr int64_t kMostUnrolledNodes = 1 << 16;
// Each level of versions doubles the code.
constexpr int kMostLevelsOfVersions = 3;

bool IsMarked(const For& loop) {
  return loop.for_kind() == ForKind::kVectorized ||
         loop.for_kind() == ForKind::kUnrolled;
}

bool HasMarks(const Node& code) {
  return Any(code, [](const For& loop) { return IsMarked(loop); });
}

// It saturates just above the limit.
int64_t NodesWhenUnrolled(const Node& code) {
  constexpr int64_t kTooMany = kMostUnrolledNodes + 1;
  int64_t nodes = 0;
  Walk(code, [&](const Node& node) {
    const auto* loop = node.TryAs<For>();
    if (nodes >= kTooMany) return WalkStep::kStop;
    ++nodes;
    if (loop == nullptr || loop->for_kind() != ForKind::kUnrolled)
      return WalkStep::kContinue;
    nodes += std::min(TripCount(*loop).value_or(1), kTooMany) *
             WithStack([&] { return NodesWhenUnrolled(loop->body()); });
    return WalkStep::kSkip;
  });
  return std::min(nodes, kTooMany);
}

// A guard must show the loops that it depends on, and `cse` may have hidden
// them.
Stmt WithoutIndexLets(Stmt body, Site& site) {
  std::vector<Stmt> kept;
  while (!IsNop(body = WithoutLeadingLets(std::move(body)))) {
    kept.push_back(StatementsOf(body)[0]);
    body = Sequence(StatementsOf(body).subspan(1));
  }
  return site.MapStatements(Sequence(kept), [&](const Stmt& stmt) {
    return site.MapBodies(
        stmt, [&](const Stmt& inner) { return WithoutIndexLets(inner, site); });
  });
}

// Lanes can share a loop, but not a `reduce`.
Stmt WithLoopsForLanes(const Stmt& body, bool is_in_lanes, Site& site) {
  return site.MapStatements(body, [&](const Stmt& stmt) {
    const std::optional<ReductionNest> reduction =
        is_in_lanes ? ReductionIn(stmt) : std::nullopt;
    if (const Stmt loops =
            reduction ? ReductionAsLoops(*reduction, site) : Stmt()) {
      const Site::Scope scope(site);
      return WithLoopsForLanes(loops, is_in_lanes, site);
    }
    const bool opens_lanes =
        stmt.Is<For>() && stmt.As<For>().for_kind() == ForKind::kVectorized;
    return site.MapBodies(stmt, [&](const Stmt& inner) {
      return WithLoopsForLanes(inner, is_in_lanes || opens_lanes, site);
    });
  });
}

// Whether `loop` is marked, or only steps a marked loop along a row of a tile.
bool IsInTile(const For& loop) {
  const bool steps_marked =
      loop.body().Is<For>() && IsMarked(loop.body().As<For>()) &&
      !Any(loop.body(), [](const For& inner) { return !IsMarked(inner); });
  return (IsMarked(loop) || steps_marked) && TripCount(loop) &&
         loop.begin().Is<IntConst>();
}

// The test, in one iteration of `loop`, that every guard in it holds throughout
// the loops of a tile. It covers the guards that no deeper loop decides.
Expr TestOfWholeTiles(const For& loop, Facts& facts) {
  std::vector<For> tile;
  Walk(loop.body(), [&](const For& inner) {
    if (IsInTile(inner)) tile.push_back(inner);
  });
  std::vector<Expr> tests;
  Walk(loop.body(), [&](const If& branch) {
    const auto* guard = branch.condition().TryAs<Compare>();
    if (guard == nullptr || guard->op() != CompareOp::kLt ||
        !guard->lhs().type().IsScalar(DType::kIndex) || !IsStable(*guard) ||
        Contains<Checked>(*guard))
      return;
    Expr worst = guard->lhs();
    for (const For& inner : tile) {
      if (worst)
        worst = BoundOver(worst, inner.var(), inner.begin(), inner.end() - 1,
                          Toward::kGreatest);
    }
    if (!worst || worst == guard->lhs()) return;
    const Expr test = Lt(worst, guard->rhs());
    const bool is_decided_here =
        Uses(test, loop.var()) && !facts.IsData(worst - guard->rhs()) &&
        !Any(loop.body(),
             [&](const Definition& inner) { return Uses(test, inner.var()); });
    const bool is_new = std::ranges::none_of(
        tests, [&](const Expr& known) { return StructuralEqual(known, test); });
    if (is_decided_here && is_new && !facts.Decide(test).has_value())
      tests.push_back(test);
  });
  Expr all = Bool(true);
  for (const Expr& test : tests) all = And(std::move(all), test);
  return all;
}

// Both versions are the same code. Simplifying the first then drops its guards.
Stmt WithWholeTilesApart(const Stmt& body, int levels, Site& site) {
  return site.MapStatements(body, [&](const Stmt& stmt) {
    const auto* loop = stmt.TryAs<For>();
    if (levels == 0 || (loop != nullptr && IsMarked(*loop))) return stmt;
    return site.MapBodies(stmt, [&](const Stmt& inner) {
      const Expr is_whole = loop != nullptr && IsSmallNest(*loop)
                                ? TestOfWholeTiles(*loop, site.facts())
                                : Bool(true);
      return is_whole.Is<IntConst>()
                 ? WithWholeTilesApart(inner, levels, site)
                 : WithWholeTilesApart(If(is_whole, inner, Instantiate(inner)),
                                       levels - 1, site);
    });
  });
}

Stmt CarryOut(const Stmt& body, Scheduler& scheduler) {
  Site& site = scheduler.site();
  return site.MapStatements(body, [&](const Stmt& stmt) -> Stmt {
    Stmt inside = site.MapBodies(
        stmt, [&](const Stmt& inner) { return CarryOut(inner, scheduler); });
    if (!inside.Is<For>() || !IsMarked(inside.As<For>())) return inside;
    For loop = inside.As<For>();
    if (const Obstacle obstacle = AgainstMark(loop, site)) {
      site.Remark(loop, "stays a plain loop: ", *obstacle);
      loop.set_for_kind(ForKind::kSerial);
      return loop;
    }
    return Scope(loop.for_kind() == ForKind::kUnrolled || TripCount(loop) < 2
                     ? Unroll(loop)
                     : scheduler.VectorizeMarked(loop));
  });
}

}  // namespace

Obstacle AgainstMark(const For& loop, Site& site) {
  if (!IsMarked(loop)) return std::nullopt;
  const std::optional<int64_t> trips = TripCount(loop);
  if (!trips) return "its count is no number";
  if (NodesWhenUnrolled(loop) > kMostUnrolledNodes)
    return "its copies would be too much code";
  if (Contains<Return>(loop)) return "it may return";
  if (loop.for_kind() == ForKind::kUnrolled || *trips < 2) return std::nullopt;
  if (*trips > kMaxLanes)
    return absl::StrCat("a vector has at most ", kMaxLanes, " lanes");
  if (Any(loop.body(), [](const For& inner) { return inner.is_independent(); }))
    return "a loop inside it is parallel or vectorized";
  if (MayOverflowInIdleLanes(loop, site.facts()))
    return "`index` arithmetic on data could overflow in an idle lane";
  if (!Vectorize(loop))
    return "it has a call, a statement or a bound that lanes cannot share";
  return std::nullopt;
}

Function CarryOutMarks(Function kernel, const PassContext& context) {
  if (!HasMarks(kernel.body())) return kernel;
  Site site(kernel, context);
  Scheduler scheduler(kernel, site);
  Stmt body = kernel.body();
  const auto apply = [&](absl::FunctionRef<Stmt()> stage) {
    const Site::Scope scope(site);
    body = stage();
  };
  if (IsSmallNest(body) && !Contains<Cfg>(body))
    apply([&] { return WithoutIndexLets(body, site); });
  apply([&] { return WithLoopsForLanes(body, /*is_in_lanes=*/false, site); });
  apply([&] { return WithWholeTilesApart(body, kMostLevelsOfVersions, site); });
  apply([&] { return scheduler.Flatten(body); });
  apply([&] { return CarryOut(body, scheduler); });
  kernel.set_body(site.Tidy(body));
  return kernel;
}

}  // namespace weft
