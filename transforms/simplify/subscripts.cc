#include "transforms/simplify/subscripts.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <utility>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/walk.h"
#include "transforms/simplify/index_algebra.h"
#include "transforms/simplify/overflow.h"
#include "transforms/simplify/weight.h"
#include "transforms/simplify/write_sum.h"

namespace weft {
namespace {

using Term = Polynomial::Term;

Expr Write(const Polynomial& sum) { return WriteSum(sum, IndexType()); }

bool IsSumOrProduct(const Node& node) {
  if (const auto* unary = node.TryAs<Unary>()) {
    return unary->op() == UnaryOp::kNeg;
  }
  return node.Is<Binary>() && node.As<Binary>().op() <= BinaryOp::kMul;
}

const Binary* AsExtreme(const Expr& expr) {
  const auto* binary = expr.TryAs<Binary>();
  return binary != nullptr && (binary->op() == BinaryOp::kMin ||
                               binary->op() == BinaryOp::kMax)
             ? binary
             : nullptr;
}

// `sum`, with all of it inside its minimum or maximum if that is lighter, as
// `min(8, n - i) + i` is `min(i + 8, n)`.
Expr WriteAroundExtreme(const Polynomial& sum) {
  Expr best = Write(sum);
  for (const Term& term : sum.terms()) {
    const Binary* const extreme = AsExtreme(term.atoms[0]);
    if (extreme == nullptr || term.atoms.size() > 1) continue;
    const auto rest = sum.Plus(Polynomial::OfTerm(term), -1);
    const auto a = rest->Plus(Polynomial::Of(extreme->lhs()), term.coefficient);
    const auto b = rest->Plus(Polynomial::Of(extreme->rhs()), term.coefficient);
    if (!a || !b) continue;
    const bool is_min =
        (extreme->op() == BinaryOp::kMin) == (term.coefficient > 0);
    Expr inside =
        Binary(is_min ? BinaryOp::kMin : BinaryOp::kMax, Write(*a), Write(*b));
    if (Weight(inside) < Weight(best)) best = std::move(inside);
  }
  return best;
}

// The extreme with the terms that its sides share taken out.
Expr WithoutCommonTerms(const Binary& extreme) {
  const Polynomial a = Polynomial::Of(extreme.lhs());
  const Polynomial b = Polynomial::Of(extreme.rhs());
  Polynomial common(a.constant() == b.constant() ? a.constant() : 0);
  for (const Term& term : a.terms()) {
    const bool is_shared =
        std::ranges::any_of(b.terms(), [&](const Term& other) {
          return other.coefficient == term.coefficient &&
                 other.HasSameAtoms(term);
        });
    if (is_shared) WEFT_CHECK(common.Accumulate(term));
  }
  if (common.AsConstant() == 0) return {};
  const auto sum = common.Plus(Polynomial::Atom(Binary(
      extreme.op(), Write(*a.Plus(common, -1)), Write(*b.Plus(common, -1)))));
  return sum ? Write(*sum) : Expr();
}

// `difference op 0`, with each term on the side where it is added.
Expr WriteComparison(CompareOp op, const Polynomial& difference) {
  Polynomial lhs;
  Polynomial rhs;
  for (const Term& term : difference.terms()) {
    WEFT_CHECK((term.coefficient > 0 ? lhs : rhs)
                   .Accumulate(Term{std::abs(term.coefficient), term.atoms}));
  }
  const int64_t constant = difference.constant();
  const bool goes_left =
      lhs.terms().empty() || (!rhs.terms().empty() && constant > 0);
  WEFT_CHECK(goes_left ? lhs.Accumulate(Polynomial(constant))
                       : rhs.Accumulate(Polynomial(-constant)));
  return Compare(op, Write(lhs), Write(rhs));
}

Expr Cancelled(const Compare& compare, Facts& facts) {
  const Expr whole = Sub(compare.lhs(), compare.rhs());
  IndexAlgebra algebra(facts, Write);
  const Polynomial difference = algebra.Normalize(whole);
  if (difference.terms().size() == 1 &&
      difference.terms()[0].atoms[0] == whole) {
    return {};
  }
  const CompareOp op = compare.op();
  if (op == CompareOp::kEq || op == CompareOp::kNe) {
    int64_t factor = difference.constant();
    for (const Term& term : difference.terms()) {
      factor = std::gcd(factor, term.coefficient);
    }
    return WriteComparison(
        op, factor > 1 ? *difference.ExactlyDividedBy(Polynomial(factor))
                       : difference);
  }
  // The high digits alone decide whether something is negative.
  const bool counts_zero = op == CompareOp::kLe || op == CompareOp::kGt;
  const auto shifted = difference.Plus(Polynomial(counts_zero ? -1 : 0));
  const auto digits =
      shifted ? algebra.SplitDigits(*shifted, Polynomial(0)) : std::nullopt;
  if (!digits) return WriteComparison(op, difference);
  return WriteComparison(op == CompareOp::kLt || op == CompareOp::kLe
                             ? CompareOp::kLt
                             : CompareOp::kGe,
                         digits->high);
}

class Normalizer {
 public:
  explicit Normalizer(Facts& facts) : facts_(facts) {}

  // Null if `expr` stays. It must be small, and have no effects.
  Expr Improve(const Expr& expr) {
    const Expr normal = Normal(expr);
    if (!normal || StructuralEqual(normal, expr)) return {};
    const int gain = Weight(expr) - Weight(normal);
    if (gain >= 0 && !MayOverflowSooner(normal, expr, facts_)) {
      const bool is_canonical = expr.Is<Binary>() && IsSigned(expr.dtype()) &&
                                AsExtreme(expr) == nullptr;
      return gain > 0 || is_canonical ? normal : Expr();
    }
    return IsSumOrProduct(expr) ? ImproveOperands(expr) : Expr();
  }

 private:
  Expr Normal(const Expr& expr) {
    if (const auto* compare = expr.TryAs<Compare>()) {
      return Cancelled(*compare, facts_);
    }
    // Sums and products wrap alike however they are grouped.
    if (expr.dtype() != DType::kIndex) {
      return WriteSum(Polynomial::Of(expr), expr.type());
    }
    if (const Binary* const extreme = AsExtreme(expr)) {
      return WithoutCommonTerms(*extreme);
    }
    return WriteAroundExtreme(IndexAlgebra(facts_, Write).Normalize(expr));
  }

  // For a sum that is best left in its shape, but may have better parts.
  Expr ImproveOperands(const Expr& sum) {
    for (size_t i = 0; i < sum.children().size(); ++i) {
      const Expr& operand = sum.children()[i].As<Expr>();
      const Expr better = IsSumOrProduct(operand) ? Improve(operand) : Expr();
      if (!better || Weight(better) == Weight(operand)) continue;
      Expr improved = sum;
      improved.set_child(i, better);
      return improved;
    }
    return {};
  }

  Facts& facts_;
};

// The commonest cases: a variable plus, times or over a number, whose range
// settles nothing.
bool IsPlainlyNormal(const Expr& expr, const Facts& facts) {
  const auto* binary = expr.TryAs<Binary>();
  const int64_t number = binary != nullptr && binary->lhs().Is<Var>()
                             ? AsInt(binary->rhs()).value_or(0)
                             : 0;
  if (number <= 1 || binary->op() <= BinaryOp::kMul) return number > 1;
  const Interval range = facts.Bounds(binary->lhs());
  return range.min == 0 && range.max > number && range.max < INT64_MAX &&
         !facts.knows_relations() &&
         facts.ResidueOf(binary->lhs()) == Residue();
}

template <class F>
bool HasVariable(const Node& node, const F& test) {
  if (node.Is<Var>()) return test(node.As<Var>());
  return node && std::ranges::any_of(node.children(), [&](const Node& child) {
           return HasVariable(child, test);
         });
}

// Failing all else, the values of variables may cancel.
Expr Improve(const Expr& expr, Rewriter& rewriter) {
  // This also declines an expression that is too large to look at.
  if (rewriter.facts().HasEffects(expr)) return {};
  Normalizer normalizer(rewriter.facts());
  if (Expr better = IsPlainlyNormal(expr, rewriter.facts())
                        ? Expr()
                        : normalizer.Improve(expr)) {
    return better;
  }
  const auto is_sum = [&](const Var& var) {
    return rewriter.ValueOf(var).Is<Binary>();
  };
  if (!HasVariable(expr, is_sum)) return {};
  const Expr expanded = Rewrite(expr, [&](const Var& var) {
    return is_sum(var) ? rewriter.ValueOf(var) : var;
  });
  const Expr better = rewriter.facts().HasEffects(expanded)
                          ? Expr()
                          : normalizer.Improve(expanded);
  return better && Weight(better) < Weight(expr) ? better : Expr();
}

Expr CanonicalArithmetic(const Expr& expr, Rewriter& rewriter) {
  if (expr.lanes() > 1 || !IsInteger(expr.dtype())) return {};
  // A sum is taken whole, at its root.
  const bool applies = IsSumOrProduct(expr)
                           ? !IsSumOrProduct(rewriter.parent())
                           : expr.Is<Binary>() && expr.dtype() == DType::kIndex;
  return applies ? Improve(expr, rewriter) : Expr();
}

Expr CanonicalComparison(const Compare& compare, Rewriter& rewriter) {
  if (!compare.lhs().type().IsScalar(DType::kIndex) ||
      (!compare.lhs().Is<Binary>() && !compare.rhs().Is<Binary>())) {
    return {};
  }
  return Improve(compare, rewriter);
}

}  // namespace

Patterns SubscriptPatterns() {
  Patterns patterns = {
      MakePattern<Unary, Binary>("canonical-arithmetic", CanonicalArithmetic,
                                 0),
      MakePattern("canonical-comparison", CanonicalComparison, 0)};
  for (Pattern& pattern : patterns) pattern.normalizes = true;
  return patterns;
}

}  // namespace weft
