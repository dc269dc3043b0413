// The canonical form of a subscript: a sum of products, in which floor
// quotients and remainders are as simple as the facts allow. It takes `index`
// for the integers.

#ifndef WEFT_TRANSFORMS_SIMPLIFY_INDEX_ALGEBRA_H_
#define WEFT_TRANSFORMS_SIMPLIFY_INDEX_ALGEBRA_H_

#include <cstdint>
#include <optional>

#include "analysis/facts.h"
#include "ir/algebra/polynomial.h"
#include "ir/nodes.h"

namespace weft {

class IndexAlgebra {
 public:
  // How a polynomial becomes an expression, as the operand of a division does.
  using Writer = Expr (*)(const Polynomial&);

  IndexAlgebra(Facts& facts, Writer write) : facts_(facts), write_(write) {}

  // `expr` is a sum, a product, a `floordiv`, a `floormod` or a `ceildiv`, with
  // no effects, whose own atoms are canonical. Any other is returned as an
  // atom.
  Polynomial Normalize(const Expr& expr);

  // `whole` is `factor * high + low`, and `low` is in [0, factor).
  struct Digits {
    Polynomial factor;
    Polynomial high;
    Polynomial low;
  };
  // With the largest factor above 1 that divides `limit` and one of the terms.
  // Every factor divides 0.
  std::optional<Digits> SplitDigits(const Polynomial& whole,
                                    const Polynomial& limit);

 private:
  // These throw it when a coefficient, or the number of terms, grows too large.
  struct TooLarge {};
  static Polynomial Fitted(std::optional<Polynomial> result);

  // The divisors of these are positive.
  Polynomial Quotient(const Polynomial& dividend, const Polynomial& divisor);
  Polynomial Remainder(const Polynomial& dividend, const Polynomial& divisor);
  // The quotient, if the facts fix it.
  std::optional<int64_t> FixedQuotient(const Polynomial& dividend,
                                       const Polynomial& divisor);
  std::optional<Polynomial> WithoutInnerRemainder(const Polynomial& dividend,
                                                  const Polynomial& divisor);

  Polynomial Recombine(Polynomial sum);
  std::optional<Polynomial> AbsorbRemainder(const Polynomial& sum,
                                            const Polynomial::Term& term,
                                            const Binary& remainder);
  std::optional<Polynomial> AbsorbQuotient(const Polynomial& sum,
                                           const Polynomial::Term& term,
                                           const Binary& quotient);

  // `atom` as a division of this kind by something positive, or null.
  const Binary* AsDivision(const Expr& atom, BinaryOp op);

  Facts& facts_;
  Writer write_;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SIMPLIFY_INDEX_ALGEBRA_H_
