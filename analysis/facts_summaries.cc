// What `Facts` can tell of an expression from its parts alone.

#include <algorithm>

#include "analysis/facts.h"
#include "ir/walk.h"

namespace weft {
namespace {

Interval RangeOf(const Type& type) {
  return IsSmallInteger(type) ? Interval::Of(type.dtype()) : Interval();
}

bool Fits(const Interval& interval, const Type& type) {
  return IsSmallInteger(type) && RangeOf(type).Hull(interval) == RangeOf(type);
}

void Absorb(Facts::Summary& whole, const Facts::Summary& part) {
  whole.is_data |= part.is_data;
  whole.wraps_inside |= part.wraps_inside;
  whole.may_call |= part.may_call;
  whole.may_check |= part.may_check;
  whole.order = std::max(whole.order, part.order);
}

}  // namespace

bool IsStable(const Expr& expr) {
  int budget = Facts::kNodeBudget;
  return Walk(expr, [&](const Node& node) {
    return --budget < 0 || node.Is<Load>() || node.Is<Call>() ||
                   node.kind() >= Kind::kFirstRegistered
               ? WalkStep::kStop
               : WalkStep::kContinue;
  });
}

Facts::Variable Facts::Describe(const Var& var) const {
  const Variable* const known = variables_.Find(var);
  return known != nullptr ? *known : Variable{RangeOf(var.type())};
}

Facts::Summary Facts::Summarize(const Expr& expr) const {
  int budget = kNodeBudget;
  return Summarize(expr, budget);
}

Facts::Summary Facts::SummarizeOperator(const Expr& expr, BinaryOp op,
                                        const Summary& a,
                                        const Summary& b) const {
  Summary result = a;
  Absorb(result, b);
  const IntervalResult exact = ApplyToIntervals(op, a.interval, b.interval);
  const bool is_exact = expr.type().IsScalar(DType::kIndex) &&
                        (!result.is_data || data_ == IndexData::kIsExact);
  result.may_wrap =
      !is_exact && (exact.may_overflow || !Fits(exact.interval, expr.type()));
  result.wraps_inside |= result.may_wrap;
  result.interval = result.may_wrap ? RangeOf(expr.type()) : exact.interval;
  return result;
}

Facts::Summary Facts::Summarize(const Expr& expr, int& budget) const {
  if (const auto* var = expr.TryAs<Var>()) {
    const Variable* const known = variables_.Find(*var);
    if (known == nullptr) return {RangeOf(expr.type())};
    return {.interval = known->interval,
            .is_data = known->is_data,
            .order = known->order};
  }
  if (const auto value = AsInt(expr); value && IsSmallInteger(expr.type())) {
    return {{*value, *value}, false};
  }
  if (--budget < 0) return {RangeOf(expr.type()), true, true, true, true, true};
  if (const auto* binary = expr.TryAs<Binary>()) {
    const Summary a = Summarize(binary->lhs(), budget);
    return SummarizeOperator(expr, binary->op(), a,
                             Summarize(binary->rhs(), budget));
  }

  Summary result = {.interval = RangeOf(expr.type()), .is_data = false};
  // Of the last two operands.
  Interval before_last;
  Interval last;
  for (const Node& child : expr.children()) {
    if (child.Is<Expr>()) {
      const Summary part = Summarize(child.As<Expr>(), budget);
      Absorb(result, part);
      before_last = std::exchange(last, part.interval);
    } else if (child) {
      result.is_data = true;
      Walk(child, [&](const Node& node) {
        result.may_call |= --budget < 0 || node.Is<Call>();
        result.may_check |= node.Is<Checked>() || node.Is<Load>();
        return result.may_call ? WalkStep::kStop : WalkStep::kContinue;
      });
    }
  }
  result.may_call |= expr.Is<Call>() || expr.kind() >= Kind::kFirstRegistered;
  result.may_check |= expr.Is<Checked>() || expr.Is<Load>();
  result.is_data |= expr.Is<Load>() || expr.Is<Cast>() || result.may_call;
  if (!IsSmallInteger(expr.type())) return result;

  if (expr.Is<Select>() || expr.Is<Conditional>()) {
    result.interval = before_last.Hull(last);
  } else if (const auto* checked = expr.TryAs<Checked>()) {
    if (!checked->predicate()) {
      result.interval =
          before_last.Intersection({0, std::max<int64_t>(last.max, 1) - 1});
    }
  } else if (const auto* cast = expr.TryAs<Cast>()) {
    if (IsSmallInteger(cast->value().type()) && Fits(last, expr.type())) {
      result.interval = last;
    }
  } else if (const auto* unary = expr.TryAs<Unary>();
             unary != nullptr && unary->op() != UnaryOp::kNot) {
    result.interval = last;
    result = SummarizeOperator(expr, BinaryOp::kSub, {{0, 0}, false}, result);
    if (unary->op() == UnaryOp::kAbs && !result.may_wrap) {
      result.interval = {std::max({int64_t{0}, last.min, result.interval.min}),
                         std::max(last.max, result.interval.max)};
    }
  }
  return result;
}

Residue Facts::ResidueOf(const Expr& expr) const {
  int budget = kNodeBudget;
  return ResidueOf(expr, budget);
}

Residue Facts::ResidueOf(const Expr& expr, int& budget) const {
  if (--budget < 0 || !IsSmallInteger(expr.type())) return {};
  if (const auto value = AsInt(expr)) return Residue::Exactly(*value);
  if (expr.Is<Var>()) {
    const Variable* const known = variables_.Find(expr);
    return known != nullptr ? known->residue : Residue();
  }
  if (!expr.Is<Binary>() && !expr.Is<Select>() && !expr.Is<Conditional>()) {
    return {};
  }
  const List<Node> operands = expr.children().last(2);
  const Residue a = ResidueOf(operands[0].As<Expr>(), budget);
  const Residue b = ResidueOf(operands[1].As<Expr>(), budget);
  if (!expr.Is<Binary>()) return a.Hull(b);
  const Residue exact = ApplyToResidues(expr.As<Binary>().op(), a, b);
  if (exact == Residue() || !Summarize(expr).may_wrap) return exact;
  return exact.Wrapped(BitWidth(expr.dtype()));
}

Interval Facts::Bounds(const Polynomial& sum) const {
  __int128 least = sum.constant();
  __int128 greatest = least;
  bool has_least = true;
  bool has_greatest = true;
  for (const Polynomial::Term& term : sum.terms()) {
    Interval product = {term.coefficient, term.coefficient};
    for (const Expr& atom : term.atoms) {
      product =
          ApplyToIntervals(BinaryOp::kMul, product, Bounds(atom)).interval;
    }
    // A bound that saturated is no bound.
    has_least &= product.min > -INT64_MAX;
    has_greatest &= product.max < INT64_MAX;
    least += product.min;
    greatest += product.max;
  }
  const auto clamped = [](__int128 end) {
    return static_cast<int64_t>(
        std::clamp<__int128>(end, INT64_MIN, INT64_MAX));
  };
  return {has_least ? clamped(least) : INT64_MIN,
          has_greatest ? clamped(greatest) : INT64_MAX};
}

Polynomial Facts::Expand(const Expr& expr) const {
  if (expr.children().empty() || !Summarize(expr).wraps_inside) {
    return Polynomial::Of(expr);
  }
  return Polynomial::Of(
      expr, [&](const Expr& part) { return Summarize(part).may_wrap; });
}

std::optional<Polynomial> Facts::Slack(const Expr& a, const Expr& b,
                                       int64_t gap) const {
  if (Summarize(a).may_call || Summarize(b).may_call) return std::nullopt;
  Polynomial slack = Expand(b);
  if (!slack.Accumulate(Expand(a), -1) || !slack.Accumulate(Polynomial(-gap))) {
    return std::nullopt;
  }
  return slack;
}

}  // namespace weft
