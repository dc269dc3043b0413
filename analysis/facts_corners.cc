// Most proofs that are asked for do not exist, and failing to find one is slow.
// A counterexample usually lies where every variable is at its least, or
// greatest.

#include <algorithm>
#include <optional>

#include "analysis/facts.h"
#include "runtime/numbers/arithmetic.h"

namespace weft {

class Facts::Corner {
 public:
  Corner(const Facts& facts, bool is_high) : facts_(facts), is_high_(is_high) {}

  // Nothing if it is unknown, overflows, or contradicts a variable's range.
  std::optional<int64_t> ValueOf(const Expr& expr) {
    if (const auto number = AsInt(expr)) return number;
    if (--budget_ < 0 || expr.dtype() != DType::kIndex) return std::nullopt;
    if (expr.Is<Var>()) return ValueOf(expr.As<Var>());
    const auto* binary = expr.TryAs<Binary>();
    const auto a = binary != nullptr ? ValueOf(binary->lhs()) : std::nullopt;
    const auto b = a ? ValueOf(binary->rhs()) : std::nullopt;
    if (!b || OverflowsIndex(binary->op(), *a, *b)) return std::nullopt;
    return ApplyBinary(binary->op(), DType::kIndex, {.i = *a}, {.i = *b}).i;
  }

  bool MeetsAssumptions() {
    const List<Polynomial> all = facts_.non_negative_;
    return std::ranges::all_of(
        all.last(std::min(all.size(), kRecentAssumptions)),
        [&](const Polynomial& sum) {
          double total = static_cast<double>(sum.constant());
          for (const Polynomial::Term& term : sum.terms()) {
            double product = static_cast<double>(term.coefficient);
            for (const Expr& atom : term.atoms) {
              const std::optional<int64_t> value = ValueOf(atom);
              if (!value) return false;
              product *= static_cast<double>(*value);
            }
            total += product;
          }
          return total >= 0;
        });
  }

 private:
  std::optional<int64_t> ValueOf(const Var& var) {
    const Variable* const known = facts_.variables_.Find(var);
    if (known == nullptr) return std::nullopt;
    Interval range = known->interval;
    for (const bool is_upper : {false, true}) {
      const Expr& bound = is_upper ? known->upper : known->lower;
      const std::optional<int64_t> value =
          bound ? ValueOf(bound) : std::nullopt;
      if (bound && !value) return std::nullopt;
      if (value && is_upper) range.max = std::min(range.max, *value);
      if (value && !is_upper) range.min = std::max(range.min, *value);
    }
    if (range.min > range.max || range.min == INT64_MIN) return std::nullopt;
    // An open end stands for a size that is large, and not round.
    if (range.max == INT64_MAX && range.min < INT32_MAX)
      range.max = range.min + 1021;
    range = known->residue.Trim(range);
    return is_high_ ? range.max : range.min;
  }

  const Facts& facts_;
  bool is_high_;
  int budget_ = kNodeBudget;
};

bool Facts::HasCounterexample(const Expr& a, const Expr& b, int64_t gap) const {
  for (const bool is_high : {true, false}) {
    Corner corner(*this, is_high);
    const std::optional<int64_t> low = corner.ValueOf(a);
    const std::optional<int64_t> high = low ? corner.ValueOf(b) : std::nullopt;
    if (high && __int128{*low} + gap > *high && corner.MeetsAssumptions())
      return true;
  }
  return false;
}

}  // namespace weft
