#include "transforms/simplify/counted_loops.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <utility>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/simplify/overflow.h"
#include "transforms/simplify/write_sum.h"

namespace weft {
namespace {

// A comparison of `moving`, which is `slope * var + offset`, with `limit`.
struct Test {
  Expr moving;
  int64_t slope = 0;
  // These two are of type `index`, and do not mention the variable.
  Polynomial offset = Polynomial();
  Expr limit;
  // Whether it holds while `moving` is below the limit, or else above it.
  bool is_below = true;
  bool is_strict = true;
};

void SplitConjunction(const Expr& condition, std::vector<Expr>& parts) {
  const auto* logical = condition.TryAs<Logical>();
  if (logical == nullptr || logical->op() != LogicalOp::kAnd) {
    parts.push_back(condition);
    return;
  }
  SplitConjunction(logical->lhs(), parts);
  SplitConjunction(logical->rhs(), parts);
}

std::optional<Test> AsTest(const Expr& condition, const Var& var) {
  const auto* order = condition.TryAs<Compare>();
  if (order == nullptr || order->op() < CompareOp::kLt ||
      order->lhs().type() != var.type()) {
    return std::nullopt;
  }
  const bool is_left = Uses(order->lhs(), var);
  Test test = {
      .moving = is_left ? order->lhs() : order->rhs(),
      .limit = CastTo(DType::kIndex, is_left ? order->rhs() : order->lhs()),
      .is_below = (order->op() <= CompareOp::kLe) == is_left,
      .is_strict =
          order->op() == CompareOp::kLt || order->op() == CompareOp::kGt};
  if (Uses(test.limit, var)) {
    // Each side of a sized comparison wraps by itself.
    if (var.dtype() != DType::kIndex) return std::nullopt;
    test.moving = Sub(test.moving, std::exchange(test.limit, Index(0)));
  }
  const Polynomial sum = Polynomial::Of(test.moving);
  test.offset = Polynomial(sum.constant());
  for (Polynomial::Term term : sum.terms()) {
    if (term.atoms.size() == 1 && term.atoms[0] == var) {
      test.slope = term.coefficient;
      continue;
    }
    for (Expr& atom : term.atoms) {
      if (Uses(atom, var)) return std::nullopt;
      atom = CastTo(DType::kIndex, atom);
    }
    if (!test.offset.Accumulate(std::move(term))) return std::nullopt;
  }
  return test;
}

// Whether `MayOverflowSooner` sees every step of `test`.
bool IsPlainArithmetic(const Expr& test) {
  return !Any(test, [](const Expr& part) {
    return !part.children().empty() && !part.Is<Binary>() &&
           !part.Is<Compare>() &&
           !(part.Is<Cast>() && part.As<Cast>().value().children().empty());
  });
}

// All but a number that is added stays as written, since another grouping could
// overflow.
Polynomial Whole(const Expr& expr) {
  Polynomial sum = Polynomial::Of(expr);
  const Polynomial::Terms& terms = sum.terms();
  const bool is_simple =
      terms.empty() || (terms.size() == 1 && terms[0].coefficient == 1 &&
                        terms[0].atoms.size() == 1);
  return is_simple ? std::move(sum) : Polynomial::Atom(expr);
}

// The end of a counter that is `origin` plus the variable, or for a loop that
// descends, minus it. Null if a coefficient overflows.
Expr EndOf(const Test& test, const Expr& origin) {
  const int64_t sign = test.is_below ? 1 : -1;
  Polynomial end;
  if (!end.Accumulate(Whole(test.limit), sign) ||
      !end.Accumulate(test.offset, -sign)) {
    return {};
  }
  if (const int64_t scale = std::abs(test.slope); scale > 1) {
    const Expr room = WriteSum(end, IndexType());
    end = Whole(test.is_strict ? CeilDiv(room, scale) : FloorDiv(room, scale));
  }
  const bool fits = end.Accumulate(Polynomial(test.is_strict ? 0 : 1)) &&
                    end.Accumulate(Whole(origin));
  return fits ? WriteSum(end, IndexType()) : Expr();
}

// All limits at which the first test fails give the same loop, so the far ones
// may be moved nearer: `max(n, 1) - 1` cannot overflow, where `n - 1` can.
Test Clamped(Test test, const While& loop, const Facts& facts) {
  const Interval start =
      facts.Bounds(Substitute(test.moving, loop.var(), loop.init()));
  const int64_t gap = test.is_strict ? 0 : 1;
  if (test.is_below && start.min > INT64_MIN) {
    test.limit = Max(test.limit, start.min - gap);
  } else if (!test.is_below && start.max < INT64_MAX) {
    test.limit = Min(test.limit, start.max + gap);
  }
  return test;
}

// The values that the variable takes, with the one that ends the loop. Nothing
// if those may not fit in 64 bits.
std::optional<Interval> ValuesTaken(const While& loop, int64_t step,
                                    List<Test> tests, const Facts& facts) {
  int64_t end = INT64_MAX;
  for (const Test& test : tests) {
    if (const Expr own = EndOf(test, Index(0))) {
      end = std::min(end, facts.Bounds(own).max);
    }
  }
  int64_t last = 0;
  // A negated limit may have saturated.
  if ((step < 0 && end == INT64_MAX) ||
      __builtin_add_overflow(end, std::abs(step) - 1, &last)) {
    return std::nullopt;
  }
  Interval values = facts.Bounds(loop.init());
  if (step > 0) {
    values.max = std::max(values.max, last);
  } else {
    values.min = std::min(values.min, -std::max(last, -INT64_MAX));
  }
  return values;
}

// Sums and products wrap alike however they are grouped, so a side is exact if
// its final value fits.
bool NeverWraps(const While& loop, int64_t step, List<Test> tests,
                const Facts& facts) {
  const DType dtype = loop.var().dtype();
  if (dtype == DType::kIndex) return true;
  const auto fits = [room = Interval::Of(dtype)](const Interval& range) {
    return room.Hull(range) == room;
  };
  const std::optional<Interval> values = ValuesTaken(loop, step, tests, facts);
  if (!values || !fits(*values)) return false;
  return std::ranges::all_of(tests, [&](const Test& test) {
    const Interval offset = facts.Bounds(test.offset);
    const IntervalResult scaled =
        ApplyToIntervals(BinaryOp::kMul, *values, {test.slope, test.slope});
    const IntervalResult side =
        ApplyToIntervals(BinaryOp::kAdd, scaled.interval, offset);
    return offset.min > INT64_MIN && offset.max < INT64_MAX &&
           !scaled.may_overflow && !side.may_overflow && fits(side.interval);
  });
}

// What each round adds to the variable, or 0 if that is no number.
int64_t StepOf(const While& loop) {
  const Var& var = loop.var();
  if (!var || !IsSmallInteger(var.type()) || var.dtype() == DType::kBool ||
      !IsStable(loop.next()) || Contains<Checked>(loop.next())) {
    return 0;
  }
  return Polynomial::Of(Sub(loop.next(), var)).AsConstant().value_or(0);
}

}  // namespace

Stmt AsCountedLoop(const While& loop, Facts& facts) {
  const int64_t step = StepOf(loop);
  if (step == 0 || !IsStable(loop.condition()) ||
      Contains<Checked>(loop.condition()) ||
      (step < 0 && !IsStable(loop.init()))) {
    return {};
  }
  const Var& var = loop.var();
  const Expr first = CastTo(DType::kIndex, loop.init());
  const Expr origin = step > 0 ? Index(0) : first;
  std::vector<Expr> conditions;
  SplitConjunction(loop.condition(), conditions);
  std::vector<Test> tests;
  Expr end;
  for (const Expr& condition : conditions) {
    const std::optional<Test> test = AsTest(condition, var);
    if (!test) return {};
    const bool nears_limit =
        test->slope != 0 && ((test->slope > 0) == (step > 0)) == test->is_below;
    if (!nears_limit) {
      // One that holds at first holds for ever.
      if (var.dtype() == DType::kIndex && IsStable(first) &&
          facts.CanProve(Substitute(condition, var, first))) {
        continue;
      }
      return {};
    }
    // The source may never evaluate a later test, but the end always does.
    if (!tests.empty() && !IsPlainArithmetic(condition)) return {};
    const Expr evaluated = tests.empty() ? condition : Bool(true);
    const auto is_safe = [&](const Expr& own) {
      return own && !MayOverflowSooner(Compare(CompareOp::kLt, Index(0), own),
                                       evaluated, facts);
    };
    Expr own = EndOf(*test, origin);
    if (!is_safe(own) && var.dtype() == DType::kIndex) {
      own = EndOf(Clamped(*test, loop, facts), origin);
    }
    if (!is_safe(own)) return {};
    end = end ? Min(end, own) : own;
    tests.push_back(*test);
  }
  if (!end || !NeverWraps(loop, step, tests, facts)) return {};

  if (var.dtype() == DType::kIndex && step > 0) {
    return For(var, first, end, Index(step), loop.body());
  }
  const Var counter = IndexVar(var.name());
  const Let value(
      var, CastTo(var.dtype(), step > 0 ? Expr(counter) : first - counter));
  return For(counter, step > 0 ? first : Index(0), end, Index(std::abs(step)),
             Sequence({value, loop.body()}));
}

}  // namespace weft
