#include "transforms/simplify/write_sum.h"

#include <algorithm>
#include <compare>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "ir/arithmetic.h"
#include "ir/structural.h"

namespace weft {
namespace {

using Term = Polynomial::Term;
using Terms = absl::InlinedVector<Term, 8>;

std::strong_ordering Order(const Node& a, const Node& b) {
  if (a == b) return std::strong_ordering::equal;
  if (!a || !b) return static_cast<bool>(a) <=> static_cast<bool>(b);
  if (a.kind() != b.kind()) return a.kind() <=> b.kind();
  if (a.Is<Var>()) return a.As<Var>().name() <=> b.As<Var>().name();
  if (a.Is<IntConst>()) {
    return a.As<IntConst>().value() <=> b.As<IntConst>().value();
  }
  if (a.tag() != b.tag()) return a.tag() <=> b.tag();
  return std::lexicographical_compare_three_way(
      a.children().begin(), a.children().end(), b.children().begin(),
      b.children().end(), Order);
}

// Stable, and quick on the few terms that a sum has.
template <class Range, class Less>
void InsertionSort(Range& range, Less less) {
  for (auto next = range.begin(); next != range.end(); ++next) {
    std::rotate(std::upper_bound(range.begin(), next, *next, less), next,
                next + 1);
  }
}

// The most significant digit of a subscript comes first.
void Sort(Terms& terms) {
  for (Term& term : terms) {
    InsertionSort(term.atoms,
                  [](const Expr& a, const Expr& b) { return Order(a, b) < 0; });
  }
  InsertionSort(terms, [](const Term& a, const Term& b) {
    const std::pair rank_a(a.atoms.size(), std::abs(a.coefficient));
    const std::pair rank_b(b.atoms.size(), std::abs(b.coefficient));
    if (rank_a != rank_b) return rank_a > rank_b;
    return std::lexicographical_compare_three_way(
               a.atoms.begin(), a.atoms.end(), b.atoms.begin(), b.atoms.end(),
               Order) < 0;
  });
}

auto FindAtom(const Term& term, const Expr& atom) {
  return std::ranges::find_if(
      term.atoms, [&](const Expr& own) { return StructuralEqual(own, atom); });
}

// The atom that the most terms have, if several do.
Expr CommonestAtom(const Terms& terms) {
  Expr commonest;
  ptrdiff_t most = 1;
  for (const Term& term : terms) {
    if (term.atoms.size() < 2) continue;
    for (const Expr& atom : term.atoms) {
      const ptrdiff_t count =
          std::ranges::count_if(terms, [&](const Term& other) {
            return FindAtom(other, atom) != other.atoms.end();
          });
      if (count > most) commonest = atom;
      most = std::max(most, count);
    }
  }
  return commonest;
}

class SumWriter {
 public:
  explicit SumWriter(const Type& type) : type_(type) {}

  Expr Write(Terms terms, int64_t constant) const {
    Sort(terms);
    Terms parts;
    while (const Expr atom = CommonestAtom(terms)) {
      parts.push_back(TakeMultiplesOf(atom, terms));
    }
    for (auto first = terms.begin(); first != terms.end();) {
      const int64_t scale = std::abs(first->coefficient);
      const auto past =
          std::find_if(first + 1, terms.end(), [&](const Term& term) {
            return scale == 1 || std::abs(term.coefficient) != scale;
          });
      parts.push_back(past == first + 1 ? std::move(*first)
                                        : Factored(Terms(first, past), 0));
      first = past;
    }
    return Join(parts, constant);
  }

 private:
  // Removes the terms that have `atom`, and gives them as one.
  Term TakeMultiplesOf(const Expr& atom, Terms& terms) const {
    Terms cofactors;
    int64_t constant = 0;
    for (Term& term : std::exchange(terms, {})) {
      const auto* const found = FindAtom(term, atom);
      if (found == term.atoms.end()) {
        terms.push_back(std::move(term));
      } else if (term.atoms.size() == 1) {
        constant = term.coefficient;
      } else {
        term.atoms.erase(found);
        cofactors.push_back(std::move(term));
      }
    }
    Term product = Factored(std::move(cofactors), constant);
    product.atoms.push_back(atom);
    return product;
  }

  Term Factored(Terms terms, int64_t constant) const {
    int64_t scale = std::abs(constant);
    bool all_negative = constant <= 0;
    for (const Term& term : terms) {
      scale = std::gcd(scale, term.coefficient);
      all_negative &= term.coefficient < 0;
    }
    // Taking a factor out saves something only where a coefficient becomes 1.
    if (std::ranges::none_of(terms, [&](const Term& term) {
          return std::abs(term.coefficient) == scale;
        })) {
      scale = 1;
    }
    if (all_negative) scale = -scale;
    for (Term& term : terms) term.coefficient /= scale;
    return {scale, {Write(std::move(terms), constant / scale)}};
  }

  Expr Scaled(const Term& term, int64_t scale) const {
    Expr product = term.atoms[0];
    for (size_t i = 1; i < term.atoms.size(); ++i) {
      product = Mul(std::move(product), term.atoms[i]);
    }
    if (scale == -1) return Unary(UnaryOp::kNeg, std::move(product));
    return scale == 1 ? product : Mul(std::move(product), Number(type_, scale));
  }

  // What is added comes first, so that little needs a negation.
  Expr Join(const Terms& parts, int64_t constant) const {
    Expr sum;
    for (const Term& part : parts) {
      if (part.coefficient < 0) continue;
      Expr next = Scaled(part, part.coefficient);
      sum = sum ? Add(std::move(sum), std::move(next)) : std::move(next);
    }
    if (!sum && (constant != 0 || parts.empty())) {
      sum = Number(type_, std::exchange(constant, 0));
    }
    for (const Term& part : parts) {
      if (part.coefficient > 0) continue;
      sum = sum ? Sub(std::move(sum), Scaled(part, -part.coefficient))
                : Scaled(part, part.coefficient);
    }
    if (constant == 0) return sum;
    return Binary(constant > 0 ? BinaryOp::kAdd : BinaryOp::kSub,
                  std::move(sum), Number(type_, std::abs(constant)));
  }

  const Type& type_;
};

}  // namespace

Expr WriteSum(const Polynomial& sum, const Type& type) {
  const int unused_bits = 64 - BitWidth(type.dtype());
  const auto wrapped = [&](int64_t value) {
    return value << unused_bits >> unused_bits;
  };
  Terms terms;
  for (const Term& term : sum.terms()) {
    const int64_t coefficient = wrapped(term.coefficient);
    if (coefficient != 0) terms.push_back({coefficient, term.atoms});
  }
  return SumWriter(type).Write(std::move(terms), wrapped(sum.constant()));
}

}  // namespace weft
