#include "ir/algebra/polynomial.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "ir/arithmetic.h"
#include "ir/structural.h"

namespace weft {
namespace {

// These bound the work on any one expression, and are far above what a
// subscript or a dimension needs.
constexpr size_t kMaxTerms = 48;
constexpr size_t kMaxDegree = 12;
constexpr int kMaxExpandedNodes = 256;

// The minimum is refused too, so that every coefficient can be negated.
std::optional<int64_t> MultiplyAdd(int64_t a, int64_t b, int64_t addend) {
  const __int128 exact = (static_cast<__int128>(a) * b) + addend;
  if (exact > std::numeric_limits<int64_t>::max() ||
      exact <= std::numeric_limits<int64_t>::min()) {
    return std::nullopt;
  }
  return static_cast<int64_t>(exact);
}

using Term = Polynomial::Term;

class Expander {
 public:
  explicit Expander(absl::FunctionRef<bool(const Expr&)> is_atom)
      : is_atom_(is_atom) {}

  Polynomial Expand(const Expr& expr) {
    Polynomial sum;
    if (!Add(expr, 1, sum)) sum = Polynomial::Atom(expr);
    return sum;
  }

 private:
  // Adds `scale * expr` to `sum`, unless that does not fit.
  bool Add(const Expr& expr, int64_t scale, Polynomial& sum) {
    if (const auto number = AsInt(expr)) {
      const std::optional<int64_t> scaled = MultiplyAdd(*number, scale, 0);
      return scaled ? sum.Accumulate(Term{*scaled, {}})
                    : sum.Accumulate(Term{scale, {expr}});
    }
    const auto* binary = expr.TryAs<Binary>();
    const bool negates =
        expr.Is<Unary>() && expr.As<Unary>().op() == UnaryOp::kNeg;
    if ((!negates && (binary == nullptr || binary->op() > BinaryOp::kMul)) ||
        --budget_ < 0 || is_atom_(expr)) {
      return sum.Accumulate(Term{scale, {expr}});
    }
    if (negates) return Add(expr.As<Unary>().value(), -scale, sum);
    if (binary->op() != BinaryOp::kMul) {
      return Add(binary->lhs(), scale, sum) &&
             Add(binary->rhs(), binary->op() == BinaryOp::kAdd ? scale : -scale,
                 sum);
    }
    if (const auto number = AsInt(binary->rhs())) {
      if (const auto scaled = MultiplyAdd(*number, scale, 0)) {
        return Add(binary->lhs(), *scaled, sum);
      }
    }
    const Polynomial first = Expand(binary->lhs());
    const std::optional<Polynomial> product =
        first.Times(Expand(binary->rhs()));
    return product ? sum.Accumulate(*product, scale)
                   : sum.Accumulate(Term{scale, {expr}});
  }

  absl::FunctionRef<bool(const Expr&)> is_atom_;
  int budget_ = kMaxExpandedNodes;
};

Expr Magnitude(const Polynomial::Term& term) {
  return Product(term.atoms) * std::abs(term.coefficient);
}

constexpr int kMostCollectedDepth = 10;

// `dim` with the operands of its atoms in canonical form too.
Expr CollectedThroughout(const Expr& dim, int depth) {
  if (!dim.Is<Binary>() || depth == 0) return dim;
  const Polynomial given = Polynomial::Of(dim);
  Polynomial sum(given.constant());
  for (Polynomial::Term term : given.terms()) {
    for (Expr& atom : term.atoms) {
      if (const auto* binary = atom.TryAs<Binary>())
        atom =
            Binary(binary->op(), CollectedThroughout(binary->lhs(), depth - 1),
                   CollectedThroughout(binary->rhs(), depth / 2));
    }
    if (!sum.Accumulate(std::move(term))) return dim;
  }
  return sum.ToExpr();
}

}  // namespace

bool Polynomial::Term::HasSameAtoms(const Term& other) const {
  if (atoms.size() != other.atoms.size()) return false;
  if (atoms.size() == 1) return StructuralEqual(atoms[0], other.atoms[0]);
  return std::ranges::is_permutation(atoms, other.atoms, StructuralEquality());
}

Polynomial Polynomial::Atom(Expr atom) {
  return OfTerm({1, {std::move(atom)}});
}

Polynomial Polynomial::OfTerm(Term term) {
  Polynomial result;
  WEFT_CHECK(result.Accumulate(std::move(term)));
  return result;
}

Polynomial Polynomial::Of(const Expr& expr) {
  return Of(expr, [](const Expr& /*expr*/) { return false; });
}

Polynomial Polynomial::Of(const Expr& expr,
                          absl::FunctionRef<bool(const Expr&)> is_atom) {
  return Expander(is_atom).Expand(expr);
}

std::optional<int64_t> Polynomial::AsConstant() const {
  return terms_.empty() ? std::optional(constant_) : std::nullopt;
}

bool Polynomial::Accumulate(Term term) {
  if (term.coefficient == 0) return true;
  const auto like = std::ranges::find_if(
      terms_, [&](const Term& known) { return known.HasSameAtoms(term); });
  if (like == terms_.end() && !term.atoms.empty()) {
    terms_.push_back(std::move(term));
    return terms_.size() <= kMaxTerms;
  }
  int64_t& total = like == terms_.end() ? constant_ : like->coefficient;
  const std::optional<int64_t> sum = MultiplyAdd(term.coefficient, 1, total);
  if (!sum) return false;
  total = *sum;
  if (like != terms_.end() && total == 0) terms_.erase(like);
  return true;
}

bool Polynomial::Accumulate(const Polynomial& other, int64_t scale) {
  const auto add = [&](const Term& term) {
    const auto scaled = MultiplyAdd(term.coefficient, scale, 0);
    return scaled && Accumulate(Term{*scaled, term.atoms});
  };
  return add({other.constant_, {}}) && std::ranges::all_of(other.terms_, add);
}

std::optional<Polynomial> Polynomial::Plus(const Polynomial& other,
                                           int64_t scale) const {
  std::optional<Polynomial> sum = *this;
  if (!sum->Accumulate(other, scale)) sum.reset();
  return sum;
}

std::optional<Polynomial> Polynomial::Times(const Polynomial& other) const {
  std::optional<Polynomial> product = Polynomial().Plus(*this, other.constant_);
  if (!product || other.terms_.empty()) return product;
  Terms mine = terms_;
  mine.push_back({constant_, {}});
  for (const Term& a : mine) {
    for (const Term& b : other.terms_) {
      const auto coefficient = MultiplyAdd(a.coefficient, b.coefficient, 0);
      if (!coefficient || a.atoms.size() + b.atoms.size() > kMaxDegree) {
        return std::nullopt;
      }
      Term term = {*coefficient, a.atoms};
      term.atoms.insert(term.atoms.end(), b.atoms.begin(), b.atoms.end());
      if (!product->Accumulate(std::move(term))) return std::nullopt;
    }
  }
  return product;
}

std::optional<Polynomial> Polynomial::ExactlyDividedBy(
    const Polynomial& divisor) const {
  if (divisor.terms_.size() + (divisor.constant_ != 0 ? 1 : 0) != 1) {
    return std::nullopt;
  }
  const Term by =
      divisor.terms_.empty() ? Term{divisor.constant_, {}} : divisor.terms_[0];
  Terms mine = terms_;
  if (constant_ != 0) mine.push_back({constant_, {}});
  Polynomial quotient;
  for (Term& term : mine) {
    if (term.coefficient % by.coefficient != 0) return std::nullopt;
    term.coefficient /= by.coefficient;
    for (const Expr& atom : by.atoms) {
      const auto* const found = std::ranges::find_if(
          term.atoms,
          [&](const Expr& own) { return StructuralEqual(own, atom); });
      if (found == term.atoms.end()) return std::nullopt;
      term.atoms.erase(found);
    }
    if (!quotient.Accumulate(std::move(term))) return std::nullopt;
  }
  return quotient;
}

Expr Polynomial::ToExpr() const {
  // Added parts come first, so that nothing needs a negation.
  Expr sum = Index(0);
  for (const Term& term : terms_) {
    if (term.coefficient > 0) sum = std::move(sum) + Magnitude(term);
  }
  if (constant_ > 0) sum = std::move(sum) + Index(constant_);
  for (const Term& term : terms_) {
    if (term.coefficient < 0) sum = std::move(sum) - Magnitude(term);
  }
  if (constant_ < 0) sum = std::move(sum) - Index(-constant_);
  return sum;
}

Expr CanonicalDimension(const Expr& dim) {
  return dim.Is<Binary>() ? Polynomial::Of(dim).ToExpr() : dim;
}

bool SameDimension(const Expr& a, const Expr& b) {
  if (!a || !b) return false;
  if (a == b) return true;
  if (!a.Is<Binary>() && !b.Is<Binary>()) {
    return AsInt(a) && AsInt(a) == AsInt(b);
  }
  if (StructuralEqual(a, b)) return true;
  const auto difference = Polynomial::Of(a).Plus(Polynomial::Of(b), -1);
  if (!difference) return false;
  if (const auto gap = difference->AsConstant()) return *gap == 0;
  // A substitution may have left sums uncollected inside a quotient.
  return AsInt(CollectedThroughout(difference->ToExpr(),
                                   kMostCollectedDepth)) == 0;
}

bool SameDimensions(List<Expr> a, List<Expr> b) {
  return std::ranges::equal(a, b, SameDimension);
}

}  // namespace weft
