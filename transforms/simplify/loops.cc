#include "transforms/simplify/loops.h"

#include <algorithm>
#include <optional>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/walk.h"
#include "transforms/simplify/overflow.h"

namespace weft {
namespace {

// Whether nothing comes of evaluating the bounds and the step.
bool HasIdleHeader(const For& loop, Rewriter& rewriter) {
  return rewriter.CanDrop(loop.begin()) && rewriter.CanDrop(loop.end()) &&
         rewriter.CanDrop(loop.step()) &&
         rewriter.facts().ProveLess(Index(0), loop.step());
}

Stmt IdleLoop(const For& loop, Rewriter& rewriter) {
  const bool is_idle = IsNop(loop.body()) || rewriter.facts().ProveLessOrEqual(
                                                 loop.end(), loop.begin());
  return is_idle && HasIdleHeader(loop, rewriter) ? Nop() : Stmt();
}

Expr EmptyReduction(const Reduce& reduce, Rewriter& rewriter) {
  bool is_empty = false;
  for (const Axis& axis : reduce.axes()) {
    if (!rewriter.CanDrop(axis.begin()) || !rewriter.CanDrop(axis.end())) {
      return {};
    }
    is_empty |= rewriter.facts().ProveLessOrEqual(axis.end(), axis.begin());
  }
  return is_empty ? reduce.init() : Expr();
}

Stmt NeverEntered(const While& loop, Rewriter& /*rewriter*/) {
  if (AsInt(loop.condition()) != 0) return {};
  return loop.init() ? Evaluate(loop.init()) : Nop();
}

// A general loop that moves by `step` while it has not passed `limit`.
struct Counting {
  int64_t step = 0;
  Expr limit;
  bool includes_limit = false;
};

std::optional<Counting> AsCounting(const While& loop) {
  const auto* test = loop.condition().TryAs<Compare>();
  if (!loop.var() || !IsSmallInteger(loop.var().type()) ||
      loop.var().dtype() == DType::kBool || test == nullptr ||
      test->op() < CompareOp::kLt) {
    return std::nullopt;
  }
  const bool is_left = test->lhs() == loop.var();
  const Expr& limit = is_left ? test->rhs() : test->lhs();
  const bool ascends = (test->op() <= CompareOp::kLe) == is_left;
  const int64_t step =
      Polynomial::Of(Sub(loop.next(), loop.var())).AsConstant().value_or(0);
  if ((!is_left && test->rhs() != loop.var()) || !IsStable(limit) ||
      !IsStable(loop.next()) || Contains<Checked>(loop.next()) ||
      Uses(limit, loop.var()) || step == 0 || (step > 0) != ascends) {
    return std::nullopt;
  }
  return Counting{step, limit,
                  test->op() == CompareOp::kLe || test->op() == CompareOp::kGe};
}

// Whether the step after the last one stays within the variable's type.
bool EndsWithoutWrapping(const Counting& counting, Facts& facts) {
  const DType dtype = counting.limit.dtype();
  if (dtype == DType::kIndex) return true;
  const int64_t overshoot = counting.step - (counting.includes_limit ? 0
                                             : counting.step > 0     ? 1
                                                                     : -1);
  const IntervalResult last = ApplyToIntervals(
      BinaryOp::kAdd, facts.Bounds(counting.limit), {overshoot, overshoot});
  return !last.may_overflow &&
         Interval::Of(dtype).Hull(last.interval) == Interval::Of(dtype);
}

Stmt CountedLoop(const While& loop, Rewriter& rewriter) {
  Facts& facts = rewriter.facts();
  const std::optional<Counting> counting = AsCounting(loop);
  if (!counting || !EndsWithoutWrapping(*counting, facts)) return {};
  const Var& var = loop.var();
  const Expr first = CastTo(DType::kIndex, loop.init());
  const Expr limit = CastTo(DType::kIndex, counting->limit);
  const Expr extra = Index(counting->includes_limit ? 1 : 0);
  const Var counter = var.dtype() == DType::kIndex && counting->step > 0
                          ? var
                          : IndexVar(var.name());
  const auto loop_over = [&](const Expr& begin, const Expr& last,
                             const Expr& value) -> Stmt {
    if (!SurelyFits(BinaryOp::kAdd, last, extra, facts)) return {};
    return For(counter, begin, last + extra, Index(std::abs(counting->step)),
               Sequence({counter == var ? Stmt()
                                        : Let(var, CastTo(var.dtype(), value)),
                         loop.body()}));
  };
  if (counting->step > 0) return loop_over(first, limit, counter);
  if (!IsStable(first) || !SurelyFits(BinaryOp::kSub, first, limit, facts)) {
    return {};
  }
  return loop_over(Index(0), first - limit, first - counter);
}

// Binding the variable, where substituting would copy the body, keeps a pass
// linear.
Stmt PromoteSingleIteration(const For& loop, Rewriter& rewriter) {
  Facts& facts = rewriter.facts();
  const bool runs_once =
      facts.ProveLessOrEqual(loop.end(), Add(loop.begin(), loop.step())) &&
      facts.ProveLess(loop.begin(), loop.end()) &&
      HasIdleHeader(loop, rewriter);
  if (!runs_once) return {};
  rewriter.context().Remark(loop.span(), "the loop over ", loop.var().name(),
                            " runs once, and goes");
  return Scope(Sequence({Let(loop.var(), loop.begin()), loop.body()}));
}

}  // namespace

Pattern SingleIterationPattern() {
  return MakePattern("single-iteration", PromoteSingleIteration);
}

Patterns LoopPatterns() {
  return {
      MakePattern("idle-loop", IdleLoop),
      SingleIterationPattern(),
      MakePattern("empty-reduction", EmptyReduction),
      MakePattern("never-entered", NeverEntered),
      MakePattern("counted-loop", CountedLoop),
  };
}

}  // namespace weft
