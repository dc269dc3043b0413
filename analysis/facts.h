// What is known about `index` values at one place in a program, and what
// follows from it. Every answer errs towards "not proved".
//
// Arithmetic on shapes and loop variables is taken not to overflow. Arithmetic
// on data (whatever comes from memory, a call or a scalar argument) may wrap,
// and counts as exact only where its interval shows that it does not.

#ifndef WEFT_ANALYSIS_FACTS_H_
#define WEFT_ANALYSIS_FACTS_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "analysis/interval.h"
#include "ir/nodes.h"
#include "ir/polynomial.h"
#include "ir/scoped_map.h"

namespace weft {

class Facts {
 public:
  // Forgets, when it ends, what was learnt during its life.
  class Scope {
   public:
    explicit Scope(Facts& facts)
        : facts_(facts),
          variables_(facts.variables_.Mark()),
          inequalities_(facts.non_negative_.size()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      facts_.variables_.Restore(variables_);
      facts_.non_negative_.resize(inequalities_);
    }

   private:
    Facts& facts_;
    size_t variables_;
    size_t inequalities_;
  };

  // The variables in `type` are shapes, not data; whole dimensions are not
  // negative.
  void LearnShapes(const Type& type);
  // `var` is at some iteration of a loop over [begin, end).
  void LearnRange(const Var& var, const Expr& begin, const Expr& end);
  void LearnValue(const Var& var, const Expr& value);
  // The scalar `condition` has the value `holds`.
  void Assume(const Expr& condition, bool holds = true);

  // These take scalars of type `index`.
  Interval Bounds(const Expr& expr) const { return Estimate(expr).interval; }
  bool ProveLessOrEqual(const Expr& a, const Expr& b);
  bool ProveLess(const Expr& a, const Expr& b);
  // `index` may be a vector too.
  bool ProveInRange(const Expr& index, const Expr& extent);
  bool IsData(const Expr& expr) const { return Estimate(expr).is_data; }
  // The value of a comparison, if it is sure.
  std::optional<bool> Decide(const Compare& comparison);

 private:
  struct Variable {
    Interval interval;
    bool is_data = true;
    // Later definitions are greater. A bound mentions only earlier variables.
    size_t order = 0;
    // Inclusive bounds that read no memory, or null.
    Expr lower = Expr();
    Expr upper = Expr();
  };
  struct Estimation {
    Interval interval;
    bool is_data = true;
    bool may_wrap = false;
    size_t order = 0;
  };
  class Prover;

  Variable Describe(const Var& var) const;
  Estimation Estimate(const Expr& expr) const;
  Estimation Estimate(const Expr& expr, int& budget) const;
  Polynomial Expand(const Expr& expr) const;
  // `b - a - gap`.
  std::optional<Polynomial> Slack(const Expr& a, const Expr& b,
                                  int64_t gap) const;
  void AssumeOrdered(const Expr& a, const Expr& b, int64_t gap);
  void Narrow(const Expr& expr, const Interval& interval);
  void Assume(const Expr& condition, bool holds, int& budget);

  ScopedMap<Variable> variables_;
  std::vector<Polynomial> non_negative_;
};

}  // namespace weft

#endif  // WEFT_ANALYSIS_FACTS_H_
