#include "transforms/loop/primitives/band.h"

#include <ranges>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "analysis/loops/regions.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"

namespace weft {
namespace {

constexpr int kMaxLeadingLets = 16;

bool IsFixed(const Expr& expr) { return IsStable(expr) && IsDimension(expr); }

bool MaySpanTooFar(const For& loop, const Facts& facts) {
  return facts.Bounds(loop.step()).max > kMaxLoopStep &&
         facts.Bounds(loop.begin()).min < 0;
}

std::vector<Replacement> AtOrigin(List<Loop> loops) {
  std::vector<Replacement> origin;
  for (const Loop& loop : loops) origin.emplace_back(loop.var, Index(0));
  return origin;
}

void CollectConjuncts(const Expr& condition, std::vector<Expr>& conjuncts) {
  const auto* logical = condition.TryAs<Logical>();
  if (logical == nullptr || logical->op() != LogicalOp::kAnd)
    return conjuncts.push_back(condition);
  CollectConjuncts(logical->lhs(), conjuncts);
  CollectConjuncts(logical->rhs(), conjuncts);
}

// Narrows the loop to where `test` holds, if that bounds its variable.
bool Absorb(const Expr& test, For& loop) {
  const auto* compare = test.TryAs<Compare>();
  if (compare == nullptr ||
      (compare->op() != CompareOp::kLt && compare->op() != CompareOp::kLe))
    return false;
  const Expr slack = compare->rhs() - compare->lhs() -
                     (compare->op() == CompareOp::kLt ? 1 : 0);
  if (const Expr last = CanonicalDimension(slack + loop.var());
      !Uses(last, loop.var())) {
    loop.set_end(Min(loop.end(), CanonicalDimension(last + 1)));
    return true;
  }
  const Expr first = CanonicalDimension(loop.var() - slack);
  if (Uses(first, loop.var())) return false;
  loop.set_begin(Max(loop.begin(), first));
  return true;
}

// Turns what it can of the guard, which is under the loops of `stmt`, into
// bounds of the innermost one.
Stmt AbsorbGuard(const Stmt& stmt) {
  if (!stmt.Is<For>()) return stmt;
  For loop = stmt.As<For>();
  const Stmt body = loop.body();
  if (!body.Is<If>()) {
    loop.set_body(AbsorbGuard(body));
    return loop;
  }
  std::vector<Expr> tests;
  CollectConjuncts(body.As<If>().condition(), tests);
  Expr rest = Bool(true);
  for (const Expr& test : tests) {
    if (!Absorb(test, loop)) rest = And(std::move(rest), test);
  }
  loop.set_body(AsInt(rest) == 1 ? body.As<If>().then_body()
                                 : If(rest, body.As<If>().then_body()));
  return loop;
}

}  // namespace

For WithFixedBounds(For loop, std::vector<Stmt>& lets) {
  for (const size_t slot : {For::begin_slot, For::end_slot, For::step_slot}) {
    const Expr bound = loop.children()[slot].As<Expr>();
    if (IsFixed(bound)) continue;
    const Var var = IndexVar(std::string(loop.info().slots[slot].name));
    lets.push_back(WithSpan(Let(var, bound), loop.span()));
    loop.set_child(slot, var);
  }
  return loop;
}

Stmt WithoutLeadingLets(Stmt body) {
  for (int i = 0; i < kMaxLeadingLets && !IsNop(body); ++i) {
    const auto* let = StatementsOf(body)[0].TryAs<Let>();
    if (let == nullptr || !IsFixed(let->value())) break;
    body = Substitute(Sequence(StatementsOf(body).subspan(1)), let->var(),
                      let->value());
  }
  return body;
}

Band::Band(const For& root, size_t most, Triangles triangles, Site& site)
    : site_(site),
      span_(root.span()),
      is_entered_(Bool(true)),
      guard_(Bool(true)),
      nest_({}, root) {
  std::vector<Stmt> prelude;
  const For fixed = WithFixedBounds(root, prelude);
  if (!site.facts().ProveLess(Index(0), fixed.step())) {
    prelude.push_back(WithSpan(
        Assert(Gt(fixed.step(), 0), "a loop's step must be positive"), span_));
  }
  prelude_ = Sequence(prelude);
  if (MaySpanTooFar(fixed, site.facts())) fallback_ = fixed;
  const Facts::Scope scope(site.facts());
  Open(fixed, triangles);
  while (depth() < most && nest_.body().Is<For>()) {
    const For loop = nest_.body().As<For>();
    if (!IsFixed(loop.begin()) || !IsFixed(loop.end()) ||
        !IsFixed(loop.step()) ||
        !site.facts().ProveLess(Index(0), loop.step()) ||
        MaySpanTooFar(loop, site.facts()) || !Open(loop, triangles)) {
      break;
    }
  }
  if (AsInt(guard_) != 1) nest_.set_body(If(guard_, nest_.body()));
}

bool Band::Open(const For& loop, Triangles triangles) {
  Facts& facts = site_.facts();
  std::vector<Loop> loops = nest_.loops();
  Expr begin = loop.begin();
  Expr end = loop.end();
  Expr step = loop.step();
  const bool is_data = facts.IsData(begin) || facts.IsData(end);
  const bool is_triangular = std::ranges::any_of(loops, [&](const Loop& outer) {
    return Uses(Shape({begin, end, step}), outer.var);
  });
  if (is_triangular) {
    if (triangles == Triangles::kStop || is_data || !step.Is<IntConst>())
      return false;
    // The hull of a narrow diagonal would be nearly all waste.
    if (SameDimension(end - begin, Substitute(end - begin, AtOrigin(loops))))
      return false;
    for (const Loop& outer : std::views::reverse(loops)) {
      begin = BoundOver(begin, outer.var, Index(0), outer.extent - 1,
                        Toward::kLeast);
      end = BoundOver(end, outer.var, Index(0), outer.extent - 1,
                      Toward::kGreatest);
      if (!begin || !end || !IsFixed(begin) || !IsFixed(end)) return false;
    }
    step = Index(1);
  }
  if (is_data) {
    for (const Loop& outer : loops)
      is_entered_ = And(std::move(is_entered_), Gt(outer.extent, 0));
  }
  // An end far below the beginning would overflow their difference.
  const Expr extent = is_data && AsInt(begin) != 0
                          ? CeilDiv(Max(end, begin) - begin, step)
                          : ExtentOf(begin, end, step);
  const bool keeps_kind = !loop.is_independent() ||
                          std::ranges::all_of(loops, [](const Loop& outer) {
                            return outer.kind >= ForKind::kParallel;
                          });
  // Splitting or moving a loop would undo its binding to a device's axis.
  const ForKind kind = loop.for_kind() >= ForKind::kGroupX ? ForKind::kParallel
                                                           : loop.for_kind();
  loops.push_back({loop.var(),
                   site_.Tidy(Evaluate(extent)).As<Evaluate>().value(),
                   keeps_kind ? kind : ForKind::kSerial});
  facts.LearnRange(loop.var(), Index(0), loops.back().extent);
  const Expr value = begin + (loop.var() * step);
  if (is_triangular) {
    guard_ = And(std::move(guard_),
                 And(Le(loop.begin(), value), Lt(value, loop.end())));
    if (AsInt(loop.step()) != 1)
      guard_ = And(std::move(guard_),
                   Eq(FloorMod(value - loop.begin(), loop.step()), 0));
  }
  nest_ =
      LoopNest(std::move(loops),
               WithoutLeadingLets(Substitute(loop.body(), loop.var(), value)));
  return true;
}

std::vector<Var> Band::vars() const { return VariablesOf(nest_.loops()); }

std::string Band::Names() const {
  return absl::StrJoin(vars(), ", ", [](std::string* out, const Var& var) {
    *out += var.name();
  });
}

For Band::AsLoops() const {
  Stmt loops = nest_.body();
  for (const Loop& loop : std::views::reverse(nest_.loops()))
    loops = For(loop.var, loop.extent, std::move(loops));
  return std::move(loops).As<For>();
}

Stmt Band::Finish(Stmt transformed) const {
  if (AsInt(guard_) != 1) transformed = AbsorbGuard(transformed);
  RewriteInPlace(transformed, [&](For loop) {
    return loop.span().known() ? std::move(loop)
                               : WithSpan(std::move(loop), span_);
  });
  if (AsInt(is_entered_) != 1)
    transformed = If(is_entered_, std::move(transformed));
  if (fallback_)
    transformed = If(Le(fallback_.step(), kMaxLoopStep), std::move(transformed),
                     fallback_);
  return site_.Tidy(Sequence({prelude_, transformed}));
}

}  // namespace weft
