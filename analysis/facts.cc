#include "analysis/facts.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "analysis/facts_prover.h"
#include "ir/arithmetic.h"
#include "ir/kernel_ops.h"
#include "ir/module.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/walk.h"

namespace weft {
namespace {

// An open end stays open.
int64_t Shifted(int64_t bound, int64_t by) {
  if (bound == INT64_MIN || bound == INT64_MAX) return bound;
  return ApplyToIntervals(BinaryOp::kAdd, {bound, bound}, {by, by})
      .interval.min;
}

std::optional<bool> Negated(std::optional<bool> known) {
  return known ? std::optional(!*known) : std::nullopt;
}

}  // namespace

void Facts::LearnShapes(const Type& type) {
  if (!type.Is<TensorType>()) return;
  for (const Expr& dim : type.As<TensorType>().dims()) {
    if (!dim.Is<Var>()) continue;
    Variable known = Describe(dim.As<Var>());
    known.interval = known.interval.Intersection({.min = 0});
    known.is_data = false;
    variables_.Bind(dim.As<Var>(), std::move(known));
  }
}

void Facts::LearnParameters(const Function& function) {
  for (const Var& param : function.params()) {
    if (IsGenerated(function) && param.type().IsScalar(DType::kIndex)) {
      variables_.Bind(param, {.interval = {}, .is_data = false});
    }
    LearnShapes(param.type());
  }
}

void Facts::LearnRange(const Var& var, const Expr& begin, const Expr& end,
                       const Expr& step) {
  AssumeOrdered(begin, end, 1);
  const Summary first = Summarize(begin);
  const Summary past = Summarize(end);
  Residue residue;
  if (step && AsInt(step) != 1) {
    residue =
        ApplyToResidues(BinaryOp::kAdd, ResidueOf(begin),
                        ApplyToResidues(BinaryOp::kMul, ResidueOf(step), {}));
  }
  const Interval interval = Interval{.min = first.interval.min}.Intersection(
      {.max = Shifted(past.interval.max, -1)});
  variables_.Bind(var, {.interval = residue.Trim(interval),
                        .residue = residue,
                        .is_data = first.is_data || past.is_data,
                        .order = variables_.Mark() + 1,
                        .lower = IsStable(begin) ? begin : Expr(),
                        .upper = IsStable(end) ? end - 1 : Expr()});
}

void Facts::LearnValue(const Var& var, const Expr& value) {
  if (!IsSmallInteger(var.type())) return;
  // The number of threads is a size, as a dimension is.
  if (value.Is<Call>() && IsThreadCount(value.As<Call>())) {
    variables_.Bind(
        var, {{1, INT32_MAX}, {}, /*is_data=*/false, variables_.Mark() + 1});
    return;
  }
  const Summary summary = Summarize(value);
  // Replaced by its one possible value, it would take its check with it.
  if (summary.may_check && summary.interval.min == summary.interval.max) return;
  const Expr exact = IsStable(value) ? value : Expr();
  variables_.Bind(var, {summary.interval, ResidueOf(value), summary.is_data,
                        variables_.Mark() + 1, exact, exact});
}

void Facts::Narrow(const Expr& expr, const Interval& interval,
                   const Residue& residue) {
  if (!expr.Is<Var>()) return;
  Variable known = Describe(expr.As<Var>());
  const bool is_finer =
      known.residue.modulus != 0 && residue.modulus > known.residue.modulus;
  if (is_finer) known.residue = residue;
  const Interval narrowed =
      known.residue.Trim(known.interval.Intersection(interval));
  if (narrowed == known.interval && !is_finer) return;
  known.interval = narrowed;
  variables_.Bind(expr.As<Var>(), std::move(known));
}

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

void Facts::AssumeEqual(const Expr& a, const Expr& b) {
  AssumeOrdered(a, b, 0);
  AssumeOrdered(b, a, 0);
  const auto* remainder = a.TryAs<Binary>();
  if (remainder == nullptr || (remainder->op() != BinaryOp::kFloorMod &&
                               remainder->op() != BinaryOp::kMod)) {
    return;
  }
  const int64_t modulus = AsInt(remainder->rhs()).value_or(0);
  const int64_t value = AsInt(b).value_or(-1);
  if (value >= 0 && value < modulus) {
    Narrow(remainder->lhs(), {}, {modulus, value});
  }
}

void Facts::AssumeComparison(const Compare& comparison, bool holds) {
  const Expr& a = comparison.lhs();
  const Expr& b = comparison.rhs();
  const CompareOp op = comparison.op();
  if (op != CompareOp::kEq && op != CompareOp::kNe) {
    const bool ascends =
        (op == CompareOp::kLt || op == CompareOp::kLe) == holds;
    const bool strictly =
        (op == CompareOp::kLt || op == CompareOp::kGt) == holds;
    AssumeOrdered(ascends ? a : b, ascends ? b : a, strictly ? 1 : 0);
  } else if ((op == CompareOp::kEq) == holds) {
    AssumeEqual(a, b);
  } else if (ProveLessOrEqual(a, b)) {
    AssumeOrdered(a, b, 1);
  } else if (ProveLessOrEqual(b, a)) {
    AssumeOrdered(b, a, 1);
  }
}

void Facts::Assume(const Expr& condition, bool holds) {
  int budget = kNodeBudget;
  Assume(condition, holds, budget);
}

void Facts::Assume(const Expr& condition, bool holds, int& budget) {
  if (--budget < 0 || !condition.type().IsScalar(DType::kBool)) return;
  const auto* logical = condition.TryAs<Logical>();
  const auto* comparison = condition.TryAs<Compare>();
  if (const auto* negation = condition.TryAs<Unary>()) {
    Assume(negation->value(), !holds, budget);
  } else if (const auto* var = condition.TryAs<Var>()) {
    Narrow(*var, {holds ? 1 : 0, holds ? 1 : 0});
    if (const Expr value = Describe(*var).lower) Assume(value, holds, budget);
  } else if (logical != nullptr &&
             (logical->op() == LogicalOp::kAnd) == holds) {
    Assume(logical->lhs(), holds, budget);
    Assume(logical->rhs(), holds, budget);
  } else {
    if (comparison != nullptr && IsSmallInteger(comparison->lhs().type())) {
      AssumeComparison(*comparison, holds);
    }
    if (IsStable(condition)) conditions_.emplace_back(condition, holds);
  }
}

bool Facts::ProveOrdered(const Expr& a, const Expr& b, int64_t gap) {
  const Interval low = Bounds(a);
  const Interval high = Bounds(b);
  if (low.max != INT64_MAX && high.min != INT64_MIN &&
      low.max + gap <= high.min) {
    return true;
  }
  // Past this, only code that never runs could have a proof.
  if (low.min > high.max || open_proofs_ > 0 || HasCounterexample(a, b, gap))
    return false;
  ++open_proofs_;
  const bool is_proved = Prover(*this).Prove(Slack(a, b, gap));
  --open_proofs_;
  return is_proved;
}

Expr Facts::InSomeLane(const Expr& vector, const Var& lane) {
  if (vector.lanes() == 1) return vector;
  if (variables_.Find(lane) == nullptr) {
    LearnRange(lane, Index(0), Index(vector.lanes()));
  }
  return Rewrite(
      vector, Before{[&](const Ramp& ramp) {
        return ramp.base() + (ramp.stride() * lane);
      }},
      Before{[](const Broadcast& broadcast) { return broadcast.value(); }},
      Before{[](const Expr& other) -> Expr {
        return other.Is<Binary>() ? Expr() : IndexVar("unknown");
      }});
}

bool Facts::ProveInRange(const Expr& index, const Expr& extent) {
  if (index.lanes() == 1) {
    return ProveLessOrEqual(Index(0), index) && ProveLess(index, extent);
  }
  const Scope scope(*this);
  return !Summarize(index).may_call &&
         ProveInRange(InSomeLane(index, IndexVar("lane")), extent);
}

std::optional<bool> Facts::DecideComparison(CompareOp op, const Expr& a,
                                            const Expr& b) {
  const auto less = [&](const Expr& x, const Expr& y) -> std::optional<bool> {
    if (ProveLess(x, y)) return true;
    if (ProveLessOrEqual(y, x)) return false;
    return std::nullopt;
  };
  switch (op) {
    case CompareOp::kLt:
      return less(a, b);
    case CompareOp::kGt:
      return less(b, a);
    case CompareOp::kGe:
      return Negated(less(a, b));
    case CompareOp::kLe:
      return Negated(less(b, a));
    case CompareOp::kNe:
      return Negated(DecideComparison(CompareOp::kEq, a, b));
    case CompareOp::kEq:
      break;
  }
  if (!ResidueOf(a).Meets(ResidueOf(b)) || ProveLess(a, b) || ProveLess(b, a)) {
    return false;
  }
  if (ProveLessOrEqual(a, b) && ProveLessOrEqual(b, a)) return true;
  return std::nullopt;
}

bool Facts::HasEffects(const Expr& expr) {
  const Summary summary = Summarize(expr);
  if (summary.may_call || !summary.may_check) return summary.may_call;
  return Any(expr, [&](const Expr& part) {
    const auto* load = part.TryAs<Load>();
    if (load == nullptr) return part.Is<Checked>();
    return !std::ranges::equal(load->indices(), DimsOf(load->buffer()),
                               [&](const Expr& index, const Expr& extent) {
                                 return extent && ProveInRange(index, extent);
                               });
  });
}

bool Facts::CanProve(const Expr& condition) {
  // An order needs one proof here, where deciding it needs two.
  const auto* order = condition.TryAs<Compare>();
  if (order == nullptr || order->op() < CompareOp::kLt ||
      !IsSmallInteger(order->lhs().type())) {
    return Decide(condition) == true;
  }
  const bool ascends = order->op() <= CompareOp::kLe;
  const bool is_strict =
      order->op() == CompareOp::kLt || order->op() == CompareOp::kGt;
  return ProveOrdered(ascends ? order->lhs() : order->rhs(),
                      ascends ? order->rhs() : order->lhs(), is_strict ? 1 : 0);
}

std::optional<bool> Facts::Decide(const Expr& condition) {
  int budget = kNodeBudget;
  return Decide(condition, budget);
}

std::optional<bool> Facts::Decide(const Expr& condition, int& budget) {
  if (--budget < 0) return std::nullopt;
  if (const auto value = AsInt(condition)) return *value != 0;
  for (const auto& [assumed, holds] :
       conditions_ | std::views::reverse |
           std::views::take(kRecentAssumptions)) {
    if (StructuralEqual(assumed, condition)) return holds;
  }
  if (const auto* negation = condition.TryAs<Unary>()) {
    return Negated(Decide(negation->value(), budget));
  }
  if (const auto* var = condition.TryAs<Var>();
      var != nullptr && var->lanes() == 1) {
    const Variable known = Describe(*var);
    if (known.interval.min == known.interval.max) {
      return known.interval.min != 0;
    }
    return known.lower ? Decide(known.lower, budget) : std::nullopt;
  }
  if (const auto* logical = condition.TryAs<Logical>()) {
    const bool decisive = logical->op() == LogicalOp::kOr;
    const std::optional<bool> first = Decide(logical->lhs(), budget);
    if (first == decisive) return first;
    const Scope scope(*this);
    Assume(logical->lhs(), !decisive, budget);
    const std::optional<bool> second = Decide(logical->rhs(), budget);
    return first || second == decisive ? second : std::nullopt;
  }
  const auto* comparison = condition.TryAs<Compare>();
  if (comparison == nullptr) return std::nullopt;
  if (IsSmallInteger(comparison->lhs().type())) {
    return DecideComparison(comparison->op(), comparison->lhs(),
                            comparison->rhs());
  }
  if (comparison->lhs().dtype() != DType::kIndex ||
      Summarize(condition).may_call) {
    return std::nullopt;
  }
  const Scope scope(*this);
  const Var lane = IndexVar("lane");
  const Expr a = InSomeLane(comparison->lhs(), lane);
  return DecideComparison(comparison->op(), a,
                          InSomeLane(comparison->rhs(), lane));
}

}  // namespace weft
