// What is known about integers and conditions at one place in a program, and
// what follows from it: constant intervals, symbolic bounds and residues. Every
// answer errs towards "not proved". Nothing is known of a `u64` or a float,
// except that a condition on one was assumed.

#ifndef WEFT_ANALYSIS_FACTS_H_
#define WEFT_ANALYSIS_FACTS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/interval.h"
#include "analysis/residue.h"
#include "ir/algebra/polynomial.h"
#include "ir/functors/scoped_map.h"
#include "ir/nodes.h"

namespace weft {

// Sized integers wrap, and count as exact only where their intervals show that
// they do not. `index` arithmetic on shapes and loop variables never overflows.
// This says what to assume of it on data: whatever comes from memory, a call or
// a scalar argument.
enum class IndexData : uint8_t {
  kMayWrap,  // For proofs on which the safety of memory depends.
  kIsExact,
};

class Facts {
 public:
  explicit Facts(IndexData data = IndexData::kMayWrap) : data_(data) {}

  IndexData data() const { return data_; }

  // Forgets, when it ends, what was learnt during its life.
  class Scope {
   public:
    explicit Scope(Facts& facts)
        : facts_(facts),
          variables_(facts.variables_.Mark()),
          inequalities_(facts.non_negative_.size()),
          conditions_(facts.conditions_.size()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      facts_.variables_.Restore(variables_);
      facts_.non_negative_.resize(inequalities_);
      facts_.conditions_.resize(conditions_);
    }

   private:
    Facts& facts_;
    size_t variables_;
    size_t inequalities_;
    size_t conditions_;
  };

  // A variable that is a whole dimension of `type` is no data, and not
  // negative.
  void LearnShapes(const Type& type);
  void LearnParameters(const Function& function);
  // `var` is at some iteration of a loop over [begin, end).
  void LearnRange(const Var& var, const Expr& begin, const Expr& end,
                  const Expr& step = Expr());
  void LearnValue(const Var& var, const Expr& value);
  // The scalar `condition` has the value `holds`.
  void Assume(const Expr& condition, bool holds = true);

  // What one look at a bounded part of an expression shows.
  struct Summary {
    // An end at the limit of 64 bits is open.
    Interval interval;
    bool is_data = true;
    // Of its own operator, and of any in it.
    bool may_wrap = false;
    bool wraps_inside = false;
    // Equal calls may give different values. A load or a `Checked` may fail.
    bool may_call = false;
    bool may_check = false;
    // Of its latest variable. Later definitions are greater.
    size_t order = 0;
  };
  Summary Summarize(const Expr& expr) const;
  Interval Bounds(const Expr& expr) const { return Summarize(expr).interval; }
  // On the integers, with no wrapping.
  Interval Bounds(const Polynomial& sum) const;
  bool IsData(const Expr& expr) const { return Summarize(expr).is_data; }
  // Whether the operator at the root of `step` may overflow on data.
  bool MayOverflow(const Expr& step) const {
    const Summary summary = Summarize(step);
    return step.Is<Unary>() ? summary.is_data : summary.may_wrap;
  }
  Residue ResidueOf(const Expr& expr) const;
  // Whether it may call something, or fail by a subscript out of range.
  bool HasEffects(const Expr& expr);

  // The value of a condition, in every lane, if it is sure.
  std::optional<bool> Decide(const Expr& condition);
  bool CanProve(const Expr& condition);
  // Whether it knows more than constant bounds and the values of lets.
  bool knows_relations() const { return !non_negative_.empty(); }
  // These take scalars of one integer type, though `index` may be a vector.
  bool ProveLessOrEqual(const Expr& a, const Expr& b) {
    return ProveOrdered(a, b, 0);
  }
  bool ProveLess(const Expr& a, const Expr& b) { return ProveOrdered(a, b, 1); }
  bool ProveInRange(const Expr& index, const Expr& extent);

 private:
  struct Variable {
    Interval interval;
    Residue residue = {};
    bool is_data = true;
    // A bound mentions only earlier variables.
    size_t order = 0;
    // Inclusive bounds that read no memory, or null.
    Expr lower = Expr();
    Expr upper = Expr();
  };
  class Prover;
  class Corner;

  // How many nodes of one expression are looked at, and how many of the latest
  // assumptions. They keep each query constant-time.
  static constexpr int kNodeBudget = 256;
  static constexpr size_t kRecentAssumptions = 32;
  friend bool IsStable(const Expr& expr);
  Variable Describe(const Var& var) const;
  Summary Summarize(const Expr& expr, int& budget) const;
  Summary SummarizeOperator(const Expr& expr, BinaryOp op, const Summary& a,
                            const Summary& b) const;
  Residue ResidueOf(const Expr& expr, int& budget) const;
  Polynomial Expand(const Expr& expr) const;
  // `b - a - gap`, unless that is too large or calls something.
  std::optional<Polynomial> Slack(const Expr& a, const Expr& b,
                                  int64_t gap) const;

  // These are about `a + gap <= b`.
  void AssumeOrdered(const Expr& a, const Expr& b, int64_t gap);
  bool ProveOrdered(const Expr& a, const Expr& b, int64_t gap);
  bool HasCounterexample(const Expr& a, const Expr& b, int64_t gap) const;
  void AssumeEqual(const Expr& a, const Expr& b);
  void AssumeComparison(const Compare& comparison, bool holds);
  void Assume(const Expr& condition, bool holds, int& budget);
  void Narrow(const Expr& expr, const Interval& interval,
              const Residue& residue = {});
  std::optional<bool> Decide(const Expr& condition, int& budget);
  std::optional<bool> DecideComparison(CompareOp op, const Expr& a,
                                       const Expr& b);
  // `vector` in one lane, whichever it is. It learns the lane's range.
  Expr InSomeLane(const Expr& vector, const Var& lane);

  IndexData data_;
  // A proof may assume a condition, and that may ask for a proof.
  int open_proofs_ = 0;
  ScopedMap<Variable> variables_;
  std::vector<Polynomial> non_negative_;
  std::vector<std::pair<Expr, bool>> conditions_;
};

// Whether intervals can hold the values of this type.
inline bool IsSmallInteger(const Type& type) {
  return type.Is<ScalarType>() && type.lanes() == 1 && !IsFloat(type.dtype()) &&
         type.dtype() != DType::kU64;
}

// Whether `expr` is small, and has the same value wherever its variables do.
bool IsStable(const Expr& expr);

}  // namespace weft

#endif  // WEFT_ANALYSIS_FACTS_H_
