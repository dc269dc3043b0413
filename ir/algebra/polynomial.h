// The canonical form of `index` arithmetic: a sum of products of atoms. It
// takes `index` for the integers, so it holds where the source does not
// overflow.

#ifndef WEFT_IR_ALGEBRA_POLYNOMIAL_H_
#define WEFT_IR_ALGEBRA_POLYNOMIAL_H_

#include <cstdint>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "ir/nodes/stmts.h"

namespace weft {

class Polynomial {
 public:
  // Atoms are expressions other than sums, products and numbers.
  struct Term {
    int64_t coefficient = 0;
    absl::InlinedVector<Expr, 2> atoms;

    bool HasSameAtoms(const Term& other) const;
  };

  using Terms = absl::InlinedVector<Term, 3>;

  explicit Polynomial(int64_t constant = 0) : constant_(constant) {}
  static Polynomial Atom(Expr atom);
  static Polynomial OfTerm(Term term);
  // Expands the sums and products in `expr`. What would overflow a coefficient,
  // or grow too long, stays one atom, as does whatever `is_atom` picks.
  static Polynomial Of(const Expr& expr);
  static Polynomial Of(const Expr& expr,
                       absl::FunctionRef<bool(const Expr&)> is_atom);

  // In order of first appearance, with no zero coefficient.
  const Terms& terms() const { return terms_; }
  int64_t constant() const { return constant_; }
  std::optional<int64_t> AsConstant() const;

  // These add in place. If the sum does not fit, they fail and leave garbage.
  [[nodiscard]] bool Accumulate(Term term);
  [[nodiscard]] bool Accumulate(const Polynomial& other, int64_t scale = 1);

  // `*this + scale * other`, and the product. Empty if they do not fit.
  std::optional<Polynomial> Plus(const Polynomial& other,
                                 int64_t scale = 1) const;
  std::optional<Polynomial> Times(const Polynomial& other) const;
  // The quotient by a number or a single term that divides every term.
  std::optional<Polynomial> ExactlyDividedBy(const Polynomial& divisor) const;

  Expr ToExpr() const;

 private:
  Terms terms_;
  int64_t constant_ = 0;
};

// `dim` with its sums and products collected. Type rules return these.
Expr CanonicalDimension(const Expr& dim);
// Whether two dimensions are equal for all values of their symbols. False if
// either is null, that is, unknown.
bool SameDimension(const Expr& a, const Expr& b);
bool SameDimensions(List<Expr> a, List<Expr> b);

}  // namespace weft

#endif  // WEFT_IR_ALGEBRA_POLYNOMIAL_H_
