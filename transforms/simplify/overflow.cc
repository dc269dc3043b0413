#include "transforms/simplify/overflow.h"

#include <algorithm>

#include "ir/algebra/polynomial.h"

namespace weft {
namespace {

// No buffer has this many elements, so shapes and what follows them stay below.
constexpr int64_t kLargestExtent = int64_t{1} << 40;

struct Range {
  Interval interval;
  bool is_data = false;
};

// An open end of something that is no data is one that a shape sets.
bool IsModest(const Range& range) {
  const auto is_modest = [](int64_t end) {
    return end <= -INT64_MAX || end == INT64_MAX ||
           std::abs(end) <= kLargestExtent;
  };
  return !range.is_data && range.interval.min != range.interval.max
             ? is_modest(range.interval.min) && is_modest(range.interval.max)
             : !range.is_data && range.interval.min >= -kLargestExtent &&
                   range.interval.max <= kLargestExtent;
}

bool Fits(BinaryOp op, const Range& a, const Range& b) {
  const auto is_open = [](const Range& range) {
    return range.interval.min <= -INT64_MAX || range.interval.max == INT64_MAX;
  };
  return !ApplyToIntervals(op, a.interval, b.interval).may_overflow ||
         (IsModest(a) && IsModest(b) && (is_open(a) || is_open(b)));
}

Range RangeOf(const Expr& expr, const Facts& facts) {
  const Facts::Summary summary = facts.Summarize(expr);
  // What is computed from a huge number is no more like a shape than data is.
  const int64_t number = AsInt(expr).value_or(0);
  return {summary.interval, summary.is_data || number < -kLargestExtent ||
                                number > kLargestExtent};
}

// Whether evaluating `source` always computes the value of `step` on the way.
bool Computes(const Expr& source, const Expr& step) {
  if (source.type().IsScalar(DType::kIndex) && SameDimension(source, step)) {
    return true;
  }
  return (source.Is<Binary>() || source.Is<Compare>() || source.Is<Unary>()) &&
         std::ranges::any_of(source.children(), [&](const Node& operand) {
           return Computes(operand.As<Expr>(), step);
         });
}

class StepChecker {
 public:
  StepChecker(const Expr& source, const Facts& facts)
      : source_(source), facts_(facts) {}

  bool HasRiskyStep(const Expr& root) {
    for (const Node& operand : root.children()) {
      if (root.Is<Binary>() || root.Is<Compare>() || root.Is<Unary>()) {
        Check(operand.As<Expr>());
      }
    }
    return is_risky_;
  }

 private:
  Range Check(const Expr& step) {
    const auto* binary = step.TryAs<Binary>();
    const bool negates =
        step.Is<Unary>() && step.As<Unary>().op() == UnaryOp::kNeg;
    if (step.dtype() != DType::kIndex || (binary == nullptr && !negates)) {
      return RangeOf(step, facts_);
    }
    const BinaryOp op = negates ? BinaryOp::kSub : binary->op();
    const Range a = negates ? Range{{0, 0}} : Check(binary->lhs());
    const Range b = Check(step.children().back().As<Expr>());
    is_risky_ = is_risky_ || (!Fits(op, a, b) && !Computes(source_, step));
    return {ApplyToIntervals(op, a.interval, b.interval).interval,
            a.is_data || b.is_data};
  }

  const Expr& source_;
  const Facts& facts_;
  bool is_risky_ = false;
};

}  // namespace

bool MayOverflowSooner(const Expr& rewritten, const Expr& source,
                       const Facts& facts) {
  return StepChecker(source, facts).HasRiskyStep(rewritten);
}

bool SurelyFits(BinaryOp op, const Expr& a, const Expr& b, const Facts& facts) {
  return Fits(op, RangeOf(a, facts), RangeOf(b, facts));
}

}  // namespace weft
