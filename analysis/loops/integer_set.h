// The values of variables for which some conditions hold. It is exact for sums,
// products and quotients by numbers, `min`, `max`, `abs` and `select`. Any
// other term becomes an unknown of its own, which can only add points.

#ifndef WEFT_ANALYSIS_LOOPS_INTEGER_SET_H_
#define WEFT_ANALYSIS_LOOPS_INTEGER_SET_H_

#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/facts.h"
#include "analysis/loops/constraints.h"
#include "ir/nodes.h"
#include "ir/structural.h"

namespace weft {

class IntegerSet {
 public:
  // `facts` give constant bounds, and must outlive it. Under `kMayWrap`,
  // arithmetic on data is an unknown too.
  IntegerSet(const Facts& facts, IndexData data)
      : facts_(&facts), data_(data) {}

  // `condition` is a small scalar that reads no memory.
  void Require(const Expr& condition);

  bool is_exact() const { return is_exact_; }
  // Nothing if isl runs out of operations.
  std::optional<bool> HasPoint() const;
  // Of an `index` expression, over the points. An end may be open.
  Interval RangeOf(const Expr& value);
  // A point with small values, as the variables in order of appearance. Nothing
  // if there is none, or isl runs out.
  std::optional<std::vector<std::pair<Var, int64_t>>> SmallPoint() const;

 private:
  // Thrown when a coefficient, or the number of alternatives, grows too large.
  struct TooLarge {};

  static Linear Plus(Linear a, const Linear& b, int64_t scale = 1);
  static Disjunction Both(const Disjunction& a, const Disjunction& b);
  void Add(Disjunction alternatives);
  Disjunction Where(const Expr& condition, bool holds);
  Disjunction WhereOrdered(const Expr& a, const Expr& b, int64_t gap);
  Linear LinearOf(const Expr& expr);
  Linear Define(const Expr& atom);
  Linear DefineChoice(const Expr& condition, const Expr& a, const Expr& b);
  Linear DefineDivision(const Binary& division, int64_t divisor);
  Linear NewUnknown();
  Linear Opaque(const Expr& atom);
  bool MayWrap(const Expr& expr) const;

  const Facts* facts_;
  IndexData data_;
  ConstraintSystem system_;
  absl::flat_hash_map<Expr, Linear, StructuralHasher, StructuralEquality>
      atoms_;
  std::vector<std::pair<Var, Linear>> variables_;
  bool is_exact_ = true;
};

}  // namespace weft

#endif  // WEFT_ANALYSIS_LOOPS_INTEGER_SET_H_
