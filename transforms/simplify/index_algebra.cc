#include "transforms/simplify/index_algebra.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/structural.h"

namespace weft {
namespace {

using Term = Polynomial::Term;

// A number or a single term, as a term.
std::optional<Term> AsMonomial(const Polynomial& p) {
  if (p.terms().empty()) return Term{p.constant(), {}};
  if (p.terms().size() == 1 && p.constant() == 0) return p.terms()[0];
  return std::nullopt;
}

// The one atom that `p` is, give or take a constant. Otherwise null.
Expr SoleAtom(const Polynomial& p) {
  const bool is_sole = p.terms().size() == 1 && p.terms()[0].coefficient == 1 &&
                       p.terms()[0].atoms.size() == 1;
  return is_sole ? p.terms()[0].atoms[0] : Expr();
}

Term CommonFactor(const Term& a, Term b) {
  Term common = {std::gcd(a.coefficient, b.coefficient), {}};
  for (const Expr& atom : a.atoms) {
    const auto* const found = std::ranges::find_if(
        b.atoms, [&](const Expr& own) { return StructuralEqual(own, atom); });
    if (found == b.atoms.end()) continue;
    common.atoms.push_back(atom);
    b.atoms.erase(found);
  }
  return common;
}

Polynomial Cofactor(Term term, const Expr& atom) {
  term.atoms.erase(std::ranges::find(term.atoms, atom));
  return Polynomial::OfTerm(std::move(term));
}

// Whether adding `change` to `sum` cancels the terms that `change` has.
bool Cancels(const Polynomial& sum, const Polynomial& change) {
  return std::ranges::any_of(change.terms(), [&](const Term& term) {
    return std::ranges::any_of(sum.terms(), [&](const Term& own) {
      return own.coefficient == term.coefficient && own.HasSameAtoms(term);
    });
  });
}

// `whole` is `divisor * multiple + rest`.
struct Multiples {
  Polynomial multiple;
  Polynomial rest;
};

Multiples TakeMultiples(const Polynomial& whole, const Polynomial& divisor) {
  const int64_t number = divisor.AsConstant().value_or(0);
  const int64_t times = number > 0 ? whole.constant() / number : 0;
  Multiples parts = {Polynomial(times),
                     Polynomial(whole.constant() - (times * number))};
  for (const Term& term : whole.terms()) {
    // Each part has no more terms than the whole, and none are merged.
    if (number > 0 && term.coefficient % number == 0) {
      WEFT_CHECK(parts.multiple.Accumulate(
          Term{term.coefficient / number, term.atoms}));
      continue;
    }
    const std::optional<Polynomial> quotient =
        number > 0 ? std::nullopt
                   : Polynomial::OfTerm(term).ExactlyDividedBy(divisor);
    WEFT_CHECK(quotient ? parts.multiple.Accumulate(*quotient)
                        : parts.rest.Accumulate(term));
  }
  return parts;
}

}  // namespace

Polynomial IndexAlgebra::Fitted(std::optional<Polynomial> result) {
  if (!result) throw TooLarge();
  return *std::move(result);
}

const Binary* IndexAlgebra::AsDivision(const Expr& atom, BinaryOp op) {
  const auto* binary = atom.TryAs<Binary>();
  if (binary == nullptr || binary->op() != op) return nullptr;
  const std::optional<int64_t> number = AsInt(binary->rhs());
  return (number ? *number > 0 : facts_.ProveLess(Index(0), binary->rhs()))
             ? binary
             : nullptr;
}

std::optional<int64_t> IndexAlgebra::FixedQuotient(const Polynomial& dividend,
                                                   const Polynomial& divisor) {
  if (dividend.AsConstant() == 0 && divisor.AsConstant()) return 0;
  const Interval range = facts_.Bounds(dividend);
  if (const auto number = divisor.AsConstant()) {
    const Interval quotient =
        ApplyToIntervals(BinaryOp::kFloorDiv, range, {*number, *number})
            .interval;
    if (quotient.min == quotient.max && range.min > -INT64_MAX &&
        range.max < INT64_MAX) {
      return quotient.min;
    }
    if (!facts_.knows_relations() || quotient.min > 0 || quotient.max < 0) {
      return std::nullopt;
    }
  }
  return facts_.ProveInRange(dividend.ToExpr(), divisor.ToExpr())
             ? std::optional<int64_t>(0)
             : std::nullopt;
}

std::optional<IndexAlgebra::Digits> IndexAlgebra::SplitDigits(
    const Polynomial& whole, const Polynomial& limit) {
  const std::optional<Term> bound = AsMonomial(limit);
  if (!bound) return std::nullopt;
  std::vector<Term> factors;
  for (const Term& term : whole.terms()) {
    Term factor = CommonFactor(term, *bound);
    const bool is_new = std::ranges::none_of(factors, [&](const Term& known) {
      return known.coefficient == factor.coefficient &&
             known.HasSameAtoms(factor);
    });
    if (is_new && (factor.coefficient > 1 || !factor.atoms.empty())) {
      factors.push_back(std::move(factor));
    }
  }
  std::ranges::sort(factors, std::greater(), [](const Term& factor) {
    return std::pair(factor.atoms.size(), factor.coefficient);
  });
  for (Term& term : factors) {
    const Polynomial factor = Polynomial::OfTerm(std::move(term));
    const auto [high, low] = TakeMultiples(whole, factor);
    const std::optional<int64_t> carry = FixedQuotient(low, factor);
    if (!carry) continue;
    std::optional<Polynomial> raised = high.Plus(Polynomial(*carry));
    std::optional<Polynomial> lowered = low.Plus(factor, -*carry);
    if (raised && lowered) {
      return Digits{factor, *std::move(raised), *std::move(lowered)};
    }
  }
  return std::nullopt;
}

Polynomial IndexAlgebra::Quotient(const Polynomial& dividend,
                                  const Polynomial& divisor) {
  const auto [multiple, rest] = TakeMultiples(dividend, divisor);
  const auto plus_multiple = [&](const Polynomial& part) {
    return Fitted(multiple.Plus(part));
  };
  if (const auto fixed = FixedQuotient(rest, divisor)) {
    return plus_multiple(Polynomial(*fixed));
  }
  if (const auto digits = SplitDigits(rest, divisor)) {
    return plus_multiple(Quotient(
        digits->high, Fitted(divisor.ExactlyDividedBy(digits->factor))));
  }
  const Expr atom = SoleAtom(rest);
  if (const Binary* const inner = AsDivision(atom, BinaryOp::kFloorDiv)) {
    // floordiv(floordiv(x, a) + k, b) is floordiv(x + k * a, a * b).
    const Polynomial by = Polynomial::Of(inner->rhs());
    return plus_multiple(
        Quotient(Fitted(Polynomial::Of(inner->lhs()).Plus(by, rest.constant())),
                 Fitted(by.Times(divisor))));
  }
  if (const Binary* const inner = AsDivision(atom, BinaryOp::kFloorMod)) {
    // floordiv(floormod(x, a * b), a) is floormod(floordiv(x, a), b).
    const auto digit = Polynomial::Of(inner->rhs()).ExactlyDividedBy(divisor);
    if (digit && rest.constant() == 0) {
      return plus_multiple(
          Remainder(Quotient(Polynomial::Of(inner->lhs()), divisor), *digit));
    }
  }
  return plus_multiple(
      Polynomial::Atom(FloorDiv(write_(rest), write_(divisor))));
}

// s * floormod(x, a) is s * x, modulo whatever divides s * a.
std::optional<Polynomial> IndexAlgebra::WithoutInnerRemainder(
    const Polynomial& dividend, const Polynomial& divisor) {
  for (const Term& term : dividend.terms()) {
    for (const Expr& atom : term.atoms) {
      const Binary* const inner = AsDivision(atom, BinaryOp::kFloorMod);
      if (inner == nullptr) continue;
      const Polynomial scale = Cofactor(term, atom);
      if (!Fitted(scale.Times(Polynomial::Of(inner->rhs())))
               .ExactlyDividedBy(divisor)) {
        continue;
      }
      return Fitted(dividend.Plus(
          Fitted(scale.Times(Polynomial::Of(Sub(inner->lhs(), atom))))));
    }
  }
  return std::nullopt;
}

Polynomial IndexAlgebra::Remainder(const Polynomial& dividend,
                                   const Polynomial& divisor) {
  const Polynomial rest = TakeMultiples(dividend, divisor).rest;
  if (const auto fixed = FixedQuotient(rest, divisor)) {
    return Fitted(rest.Plus(divisor, -*fixed));
  }
  if (const auto digits = SplitDigits(rest, divisor)) {
    const Polynomial high = Remainder(
        digits->high, Fitted(divisor.ExactlyDividedBy(digits->factor)));
    return Fitted(Fitted(high.Times(digits->factor)).Plus(digits->low));
  }
  if (const auto simpler = WithoutInnerRemainder(rest, divisor)) {
    return Remainder(*simpler, divisor);
  }
  const Expr written = write_(rest);
  const Residue residue = facts_.ResidueOf(written);
  if (const auto number = divisor.AsConstant();
      number && residue.modulus % *number == 0) {
    return Polynomial::Of(FloorMod(Index(residue.remainder), *number));
  }
  return Polynomial::Atom(FloorMod(written, write_(divisor)));
}

// `term` is s * floormod(x, d). The sum may hold s * d times the quotient, or
// times the next digit of x.
std::optional<Polynomial> IndexAlgebra::AbsorbRemainder(
    const Polynomial& sum, const Term& term, const Binary& remainder) {
  const Polynomial x = Polynomial::Of(remainder.lhs());
  const Polynomial d = Polynomial::Of(remainder.rhs());
  const Polynomial scale = Cofactor(term, remainder);
  const Polynomial stride = Fitted(scale.Times(d));
  std::optional<Polynomial> quotient;
  for (const Term& other : sum.terms()) {
    for (const Expr& atom : other.atoms) {
      const Binary* const digit = AsDivision(atom, BinaryOp::kFloorMod);
      if (atom == remainder ||
          (digit == nullptr &&
           AsDivision(atom, BinaryOp::kFloorDiv) == nullptr) ||
          !Cofactor(other, atom).ExactlyDividedBy(stride)) {
        continue;
      }
      if (!quotient) quotient = Quotient(x, d);
      Polynomial upper = *quotient;
      Polynomial merged = x;
      if (digit != nullptr) {
        // The digit may have shed a factor that belongs to its radix.
        const Polynomial shed =
            Fitted(Cofactor(other, atom).ExactlyDividedBy(stride));
        if (shed.AsConstant().value_or(0) <= 0) continue;
        const Polynomial radix =
            Fitted(shed.Times(Polynomial::Of(digit->rhs())));
        upper = Remainder(upper, radix);
        merged = Remainder(x, Fitted(d.Times(radix)));
      }
      const Polynomial removed = Fitted(stride.Times(upper));
      const Polynomial own =
          Fitted(Polynomial::OfTerm(other).Plus(Polynomial()));
      const Polynomial canonical =
          digit != nullptr
              ? own
              : Fitted(Cofactor(other, atom).Times(Normalize(atom)));
      if (!Cancels(canonical, removed)) continue;
      Polynomial result = sum;
      if (result.Accumulate(own, -1) && result.Accumulate(canonical) &&
          result.Accumulate(removed, -1) &&
          result.Accumulate(Polynomial::OfTerm(term), -1) &&
          result.Accumulate(Fitted(scale.Times(merged)))) {
        return result;
      }
    }
  }
  return std::nullopt;
}

// `term` is -s * d * floordiv(x, d). The sum may hold s * x.
std::optional<Polynomial> IndexAlgebra::AbsorbQuotient(const Polynomial& sum,
                                                       const Term& term,
                                                       const Binary& quotient) {
  const Polynomial d = Polynomial::Of(quotient.rhs());
  const std::optional<Polynomial> scale =
      Cofactor(term, quotient).ExactlyDividedBy(d);
  if (!scale) return std::nullopt;
  const Polynomial x = Polynomial::Of(quotient.lhs());
  const Polynomial rest = Fitted(Fitted(sum.Plus(Polynomial::OfTerm(term), -1))
                                     .Plus(Fitted(scale->Times(x))));
  if (rest.terms().size() + x.terms().size() >= sum.terms().size()) {
    return std::nullopt;
  }
  return Fitted(rest.Plus(Fitted(scale->Times(Remainder(x, d))), -1));
}

Polynomial IndexAlgebra::Recombine(Polynomial sum) {
  // Each step uses up a division, though it may expose those of its dividend.
  for (int steps = 0; steps < 16 && sum.terms().size() > 1; ++steps) {
    std::optional<Polynomial> shorter;
    for (const Term& term : sum.terms()) {
      for (const Expr& atom : term.atoms) {
        if (shorter) break;
        if (const Binary* const remainder =
                AsDivision(atom, BinaryOp::kFloorMod)) {
          shorter = AbsorbRemainder(sum, term, *remainder);
        } else if (const Binary* const quotient =
                       AsDivision(atom, BinaryOp::kFloorDiv)) {
          shorter = AbsorbQuotient(sum, term, *quotient);
        }
      }
    }
    if (!shorter) break;
    sum = *std::move(shorter);
  }
  return sum;
}

Polynomial IndexAlgebra::Normalize(const Expr& expr) {
  try {
    for (const BinaryOp op :
         {BinaryOp::kFloorDiv, BinaryOp::kFloorMod, BinaryOp::kCeilDiv}) {
      const Binary* const division = AsDivision(expr, op);
      if (division == nullptr) continue;
      const Polynomial x = Polynomial::Of(division->lhs());
      const Polynomial d = Polynomial::Of(division->rhs());
      if (op == BinaryOp::kFloorMod) return Remainder(x, d);
      if (op == BinaryOp::kFloorDiv) return Quotient(x, d);
      const auto [multiple, rest] = TakeMultiples(x, d);
      const auto fixed =
          FixedQuotient(Fitted(Fitted(rest.Plus(d)).Plus(Polynomial(-1))), d);
      return Fitted(multiple.Plus(
          fixed ? Polynomial(*fixed)
                : Polynomial::Of(CeilDiv(write_(rest), write_(d)))));
    }
    return Recombine(Polynomial::Of(expr));
  } catch (const TooLarge&) {
    return Polynomial::Atom(expr);
  }
}

}  // namespace weft
