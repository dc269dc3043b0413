// The search behind `Facts`, private to it: shows that a polynomial is not
// negative by replacing its innermost atom with that atom's worst case.

#ifndef WEFT_ANALYSIS_FACTS_PROVER_H_
#define WEFT_ANALYSIS_FACTS_PROVER_H_

#include <optional>

#include "analysis/facts.h"
#include "ir/algebra/polynomial.h"

namespace weft {

class Facts::Prover {
 public:
  explicit Prover(Facts& facts) : facts_(facts) {}

  // False for an absent goal, which is one that grew too large.
  bool Prove(const std::optional<Polynomial>& goal);

 private:
  // The goal `factor * atom + rest >= 0`.
  struct Linear {
    Expr atom;
    Polynomial factor;
    Polynomial rest;
    // The factor's sign, and so whether the atom's lower bound is the worst
    // case.
    bool rises = true;
  };

  bool ByIntervals(const Polynomial& goal) const;
  bool ByAssumption(const Polynomial& goal);
  bool ByElimination(const Polynomial& goal);
  std::optional<Linear> Isolate(const Polynomial& goal);
  bool WithValue(const Linear& goal, const Expr& value);
  bool ThroughOperator(const Linear& goal, const Binary& atom);
  bool ThroughQuotient(const Linear& goal, const Polynomial& dividend,
                       const Expr& divisor);
  bool ThroughArms(const Linear& goal);

  Facts& facts_;
  // Bounds the whole search, so that a query takes constant time.
  int steps_left_ = 200;
  int assumptions_left_ = 2;
};

}  // namespace weft

#endif  // WEFT_ANALYSIS_FACTS_PROVER_H_
