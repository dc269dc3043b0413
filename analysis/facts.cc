#include "analysis/facts.h"

#include <algorithm>
#include <utility>

#include "analysis/facts_prover.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/walk.h"

namespace weft {
namespace {

// How many nodes of one expression are looked at. Keeps each query
// constant-time.
constexpr int kNodeBudget = 256;

bool IsIndex(const Expr& expr) { return expr.type().IsScalar(DType::kIndex); }

// Whether `expr` is small, and has the same value wherever its variables do.
bool IsStable(const Expr& expr) {
  int budget = kNodeBudget;
  return Walk(expr, [&](const Node& node) {
    return --budget < 0 || node.Is<Load>() || node.Is<Call>()
               ? WalkStep::kStop
               : WalkStep::kContinue;
  });
}

int64_t Shifted(int64_t value, int64_t by) {
  return ApplyToIntervals(BinaryOp::kAdd, {value, value}, {by, by})
      .interval.min;
}

}  // namespace

Facts::Variable Facts::Describe(const Var& var) const {
  const Variable* const known = variables_.Find(var);
  return known != nullptr ? *known : Variable();
}

void Facts::LearnShapes(const Type& type) {
  const auto* tensor = type.TryAs<TensorType>();
  if (tensor == nullptr) return;
  for (const Expr& dim : tensor->dims()) {
    Walk<Sharing::kDag>(dim, [&](const Var& var) {
      // A local that was computed from data stays data.
      if (variables_.Find(var) != nullptr) return;
      variables_.Bind(var, {.interval = {}, .is_data = false});
    });
    if (dim.Is<Var>()) Narrow(dim, {.min = 0});
  }
}

void Facts::LearnRange(const Var& var, const Expr& begin, const Expr& end) {
  AssumeOrdered(begin, end, 1);
  const Estimation first = Estimate(begin);
  const Estimation past = Estimate(end);
  variables_.Bind(var,
                  {.interval = Interval{.min = first.interval.min}.Intersection(
                       {.max = Shifted(past.interval.max, -1)}),
                   .is_data = first.is_data || past.is_data,
                   .order = variables_.Mark() + 1,
                   .lower = IsStable(begin) ? begin : Expr(),
                   .upper = IsStable(end) ? end - 1 : Expr()});
}

void Facts::LearnValue(const Var& var, const Expr& value) {
  if (!IsIndex(var) || !IsIndex(value)) return;
  const Estimation estimate = Estimate(value);
  const Expr exact = IsStable(value) ? value : Expr();
  variables_.Bind(var, {estimate.interval, estimate.is_data,
                        variables_.Mark() + 1, exact, exact});
}

void Facts::Narrow(const Expr& expr, const Interval& interval) {
  const auto* var = expr.TryAs<Var>();
  if (var == nullptr) return;
  Variable known = Describe(*var);
  const Interval narrowed = known.interval.Intersection(interval);
  if (narrowed == known.interval) return;
  known.interval = narrowed;
  variables_.Bind(*var, std::move(known));
}

std::optional<Polynomial> Facts::Slack(const Expr& a, const Expr& b,
                                       int64_t gap) const {
  const auto difference = Expand(b).Plus(Expand(a), -1);
  return difference ? difference->Plus(Polynomial(-gap)) : std::nullopt;
}

// Learns `a + gap <= b`.
void Facts::AssumeOrdered(const Expr& a, const Expr& b, int64_t gap) {
  Narrow(a, {.max = Shifted(Bounds(b).max, -gap)});
  Narrow(b, {.min = Shifted(Bounds(a).min, gap)});
  if (!IsStable(a) || !IsStable(b)) return;
  std::optional<Polynomial> slack = Slack(a, b, gap);
  if (!slack || slack->AsConstant()) return;
  if (slack->terms().size() == 1 && slack->constant() < 0) {
    // A product that is positive has no factor of zero.
    for (const Expr& atom : slack->terms()[0].atoms) {
      if (Bounds(atom).min == 0) Narrow(atom, {.min = 1});
    }
  }
  non_negative_.push_back(*std::move(slack));
}

void Facts::Assume(const Expr& condition, bool holds) {
  int budget = kNodeBudget;
  Assume(condition, holds, budget);
}

void Facts::Assume(const Expr& condition, bool holds, int& budget) {
  if (--budget < 0) return;
  if (const auto* negation = condition.TryAs<Unary>()) {
    Assume(negation->value(), !holds, budget);
  } else if (const auto* logical = condition.TryAs<Logical>()) {
    if ((logical->op() == LogicalOp::kAnd) != holds) return;
    Assume(logical->lhs(), holds, budget);
    Assume(logical->rhs(), holds, budget);
  } else if (const auto* compare = condition.TryAs<Compare>()) {
    if (!IsIndex(compare->lhs())) return;
    const CompareOp op = compare->op();
    if (op == CompareOp::kEq || op == CompareOp::kNe) {
      const Expr& a = compare->lhs();
      const Expr& b = compare->rhs();
      if ((op == CompareOp::kEq) == holds) {
        AssumeOrdered(a, b, 0);
        AssumeOrdered(b, a, 0);
      } else if (ProveLessOrEqual(a, b)) {
        AssumeOrdered(a, b, 1);
      } else if (ProveLessOrEqual(b, a)) {
        AssumeOrdered(b, a, 1);
      }
      return;
    }
    const bool ascends =
        (op == CompareOp::kLt || op == CompareOp::kLe) == holds;
    const bool strictly =
        (op == CompareOp::kLt || op == CompareOp::kGt) == holds;
    AssumeOrdered(ascends ? compare->lhs() : compare->rhs(),
                  ascends ? compare->rhs() : compare->lhs(), strictly ? 1 : 0);
  }
}

Facts::Estimation Facts::Estimate(const Expr& expr) const {
  int budget = kNodeBudget;
  return Estimate(expr, budget);
}

Facts::Estimation Facts::Estimate(const Expr& expr, int& budget) const {
  if (--budget < 0) return {.interval = {}, .may_wrap = true};
  if (const auto value = AsInt(expr)) return {{*value, *value}, false};
  if (const auto* var = expr.TryAs<Var>()) {
    const Variable* const known = variables_.Find(*var);
    if (known == nullptr) return {};
    return {known->interval, known->is_data, false, known->order};
  }
  if (const auto* cast = expr.TryAs<Cast>()) {
    return {Interval::Of(cast->value().dtype())};
  }
  if (const auto* checked = expr.TryAs<Checked>()) {
    Estimation index = Estimate(checked->index(), budget);
    if (!checked->predicate()) {
      const int64_t extent = Estimate(checked->extent(), budget).interval.max;
      index.interval = index.interval.Intersection({0, Shifted(extent, -1)});
    }
    return index;
  }
  if (!expr.Is<Binary>() && !expr.Is<Select>() && !expr.Is<Conditional>()) {
    return {};
  }
  const List<Node> operands = expr.children().last(2);
  const Estimation a = Estimate(operands[0].As<Expr>(), budget);
  const Estimation b = Estimate(operands[1].As<Expr>(), budget);
  Estimation result = {a.interval.Hull(b.interval), a.is_data || b.is_data,
                       false, std::max(a.order, b.order)};
  if (const auto* binary = expr.TryAs<Binary>()) {
    const IntervalResult exact =
        ApplyToIntervals(binary->op(), a.interval, b.interval);
    result.may_wrap = result.is_data && exact.may_overflow;
    result.interval = result.may_wrap ? Interval() : exact.interval;
  }
  return result;
}

Polynomial Facts::Expand(const Expr& expr) const {
  if (!IsData(expr)) return Polynomial::Of(expr);
  return Polynomial::Of(
      expr, [&](const Expr& part) { return Estimate(part).may_wrap; });
}

bool Facts::ProveLessOrEqual(const Expr& a, const Expr& b) {
  return Bounds(a).max <= Bounds(b).min || Prover(*this).Prove(Slack(a, b, 0));
}

bool Facts::ProveLess(const Expr& a, const Expr& b) {
  return Bounds(a).max < Bounds(b).min || Prover(*this).Prove(Slack(a, b, 1));
}

bool Facts::ProveInRange(const Expr& index, const Expr& extent) {
  if (index.lanes() == 1) {
    return ProveLessOrEqual(Index(0), index) && ProveLess(index, extent);
  }
  // Proved for one lane, whichever it is.
  const Scope scope(*this);
  const Var lane = IndexVar("lane");
  LearnRange(lane, Index(0), Index(index.lanes()));
  const Expr scalar = Rewrite(
      index, Before{[&](const Ramp& ramp) {
        return ramp.base() + (ramp.stride() * lane);
      }},
      Before{[](const Broadcast& broadcast) { return broadcast.value(); }},
      Before{[](const Expr& other) -> Expr {
        return other.Is<Binary>() ? Expr() : IndexVar("unknown");
      }});
  return ProveInRange(scalar, extent);
}

std::optional<bool> Facts::Decide(const Compare& comparison) {
  const Expr& a = comparison.lhs();
  const Expr& b = comparison.rhs();
  if (!IsIndex(a)) return std::nullopt;
  const auto less = [&](const Expr& x, const Expr& y) -> std::optional<bool> {
    if (ProveLess(x, y)) return true;
    if (ProveLessOrEqual(y, x)) return false;
    return std::nullopt;
  };
  const auto negated = [](std::optional<bool> known) {
    return known ? std::optional(!*known) : std::nullopt;
  };
  switch (comparison.op()) {
    case CompareOp::kLt:
      return less(a, b);
    case CompareOp::kGt:
      return less(b, a);
    case CompareOp::kGe:
      return negated(less(a, b));
    case CompareOp::kLe:
      return negated(less(b, a));
    default:
      break;
  }
  const bool asks_equal = comparison.op() == CompareOp::kEq;
  if (ProveLess(a, b) || ProveLess(b, a)) return !asks_equal;
  if (ProveLessOrEqual(a, b) && ProveLessOrEqual(b, a)) return asks_equal;
  return std::nullopt;
}

}  // namespace weft
