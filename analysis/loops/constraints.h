// Linear constraints on integers, solved by isl. Each query runs under a limit
// of operations, and has no answer if it runs out.

#ifndef WEFT_ANALYSIS_LOOPS_CONSTRAINTS_H_
#define WEFT_ANALYSIS_LOOPS_CONSTRAINTS_H_

#include <cstdint>
#include <optional>
#include <vector>

namespace weft {

// A constant, then one coefficient for each unknown. Missing ones are zero.
using Linear = std::vector<int64_t>;

// `sum >= 0`, or `sum == 0`.
struct Constraint {
  Linear sum;
  bool is_equality = false;
};
using Conjunction = std::vector<Constraint>;
using Disjunction = std::vector<Conjunction>;

struct ConstraintSystem {
  size_t unknowns = 0;
  Conjunction always = {};
  // One alternative of each must hold.
  std::vector<Disjunction> choices = {};

  std::optional<bool> HasSolution() const;
  // Over the solutions. Nothing if there is none, or no greatest.
  std::optional<int64_t> Maximum(const Linear& objective) const;
};

}  // namespace weft

#endif  // WEFT_ANALYSIS_LOOPS_CONSTRAINTS_H_
