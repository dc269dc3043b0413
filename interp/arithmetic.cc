// Scalar and vector expressions. Each operator is defined once, on lanes.

#include "runtime/numbers/arithmetic.h"

#include <algorithm>

#include "interp/activation.h"
#include "interp/fault.h"
#include "ir/match.h"
#include "ir/stack.h"

namespace weft::interp {
namespace {

[[noreturn, gnu::noinline]] void FailOverflow(Span span, BinaryOp op, int64_t a,
                                              int64_t b) {
  throw Fault{
      Locate(absl::OutOfRangeError(absl::StrCat(
                 "index overflow in ", OperatorName(op), "(", a, ", ", b, ")")),
             span)};
}

Lane Truth(bool value) { return {{.i = value ? 1 : 0}}; }

Lane Compute(BinaryOp op, const Expr& where, Lane a, Lane b) {
  if (!a.written || !b.written) return kUnwritten;
  const DType dtype = where.dtype();
  if (dtype == DType::kIndex && OverflowsIndex(op, a.value.i, b.value.i)) {
    FailOverflow(where.span(), op, a.value.i, b.value.i);
  }
  return {ApplyBinary(op, dtype, a.value, b.value)};
}

Lane Apply(const Binary& node, Lane a, Lane b) {
  return Compute(node.op(), node, a, b);
}

Lane Apply(const Unary& node, Lane x) {
  if (!x.written) return kUnwritten;
  // The operators on `index` are negation and `abs`, which overflow alike.
  if (node.dtype() == DType::kIndex &&
      OverflowsIndex(BinaryOp::kSub, 0, x.value.i)) {
    FailOverflow(node.span(), BinaryOp::kSub, 0, x.value.i);
  }
  return {ApplyUnary(node.op(), node.dtype(), x.value)};
}

Lane Apply(const Cast& node, Lane x) {
  if (!x.written) return kUnwritten;
  return {ApplyCast(node.value().dtype(), node.dtype(), x.value)};
}

Lane Apply(const Compare& node, Lane a, Lane b) {
  if (!a.written || !b.written) return kUnwritten;
  return Truth(ApplyCompare(node.op(), node.lhs().dtype(), a.value, b.value));
}

// One side may decide alone, which is how a mask hides an unwritten lane.
Lane Apply(const Logical& node, Lane a, Lane b) {
  const int64_t deciding = node.op() == LogicalOp::kOr ? 1 : 0;
  if (a.written && a.value.i == deciding) return a;
  if (b.written && b.value.i == deciding) return b;
  return a.written ? b : kUnwritten;
}

Lane Pick(Lane condition, Lane if_true, Lane if_false) {
  if (!condition.written) return kUnwritten;
  return condition.value.i != 0 ? if_true : if_false;
}

}  // namespace

Lane Activation::EvaluateScalar(const Expr& expr) {
  const Lane lane = WithStack([&] { return EvaluateScalarByKind(expr); });
  if (run_.options.stops_at_nan) RefuseNan(expr, lane);
  if (run_.observer != nullptr) ObserveOperator(expr);
  return lane;
}

Lane Activation::EvaluateScalarByKind(const Expr& expr) {
  const auto one_operand = [&](const auto& node) {
    return Apply(node, EvaluateScalar(node.value()));
  };
  const auto two_operands = [&](const auto& node) {
    const Lane lhs = EvaluateScalar(node.lhs());
    return Apply(node, lhs, EvaluateScalar(node.rhs()));
  };
  return Match(
      expr,
      [&](const Var& var) {
        return std::get<ScalarDatum>(frame_.Get(var)).lane;
      },
      [](const IntConst& number) { return Lane{{.i = number.value()}}; },
      [](const FloatConst& number) { return Lane{{.f = number.value()}}; },
      [&](const Unary& node) { return one_operand(node); },
      [&](const Cast& node) { return one_operand(node); },
      [&](const Binary& node) { return two_operands(node); },
      [&](const Compare& node) { return two_operands(node); },
      [&](const Logical& node) {
        const bool lhs = EvaluateCondition(node.lhs());
        return lhs == (node.op() == LogicalOp::kOr)
                   ? Truth(lhs)
                   : EvaluateScalar(node.rhs());
      },
      [&](const Select& node) {
        const Lane condition = EvaluateScalar(node.condition());
        const Lane if_true = EvaluateScalar(node.if_true());
        return Pick(condition, if_true, EvaluateScalar(node.if_false()));
      },
      [&](const Load& load) { return LoadOne(load, Reading::kStrict); },
      [&](const Checked& checked) { return EvaluateChecked(checked)[0]; },
      [&](const Shuffle& shuffle) { return EvaluateLanesByKind(shuffle)[0]; },
      [&](const Expr& other) {
        return std::get<ScalarDatum>(EvaluateByKind(other)).lane;
      });
}

Lanes Activation::EvaluateLanes(const Expr& expr) {
  if (expr.lanes() == 1) return {EvaluateScalar(expr)};
  Lanes lanes = WithStack([&] { return EvaluateLanesByKind(expr); });
  if (run_.options.stops_at_nan) {
    for (const Lane lane : lanes) RefuseNan(expr, lane);
  }
  if (run_.observer != nullptr) ObserveOperator(expr);
  return lanes;
}

Lanes Activation::EvaluateLanesByKind(const Expr& expr) {
  const auto one_operand = [&](const auto& node) {
    Lanes lanes = EvaluateLanes(node.value());
    for (Lane& lane : lanes) lane = Apply(node, lane);
    return lanes;
  };
  const auto two_operands = [&](const auto& node) {
    Lanes lanes = EvaluateLanes(node.lhs());
    const Lanes rhs = EvaluateLanes(node.rhs());
    for (size_t i = 0; i < lanes.size(); ++i) {
      lanes[i] = Apply(node, lanes[i], rhs[i]);
    }
    return lanes;
  };
  return Match(
      expr, [&](const Var& var) { return std::get<Lanes>(frame_.Get(var)); },
      [&](const Unary& node) { return one_operand(node); },
      [&](const Cast& node) { return one_operand(node); },
      [&](const Binary& node) { return two_operands(node); },
      [&](const Compare& node) { return two_operands(node); },
      [&](const Logical& node) { return two_operands(node); },
      [&](const Select& node) {
        const Lanes condition = EvaluateLanes(node.condition());
        Lanes lanes = EvaluateLanes(node.if_true());
        const Lanes if_false = EvaluateLanes(node.if_false());
        for (size_t i = 0; i < lanes.size(); ++i) {
          lanes[i] =
              Pick(condition[i % condition.size()], lanes[i], if_false[i]);
        }
        return lanes;
      },
      [&](const Load& load) { return LoadLanes(load, Reading::kStrict); },
      [&](const Checked& checked) { return EvaluateChecked(checked); },
      [&](const Ramp& ramp) {
        Lanes lanes(ramp.lanes(), EvaluateScalar(ramp.base()));
        const Lane stride = EvaluateScalar(ramp.stride());
        for (size_t i = 1; i < lanes.size(); ++i) {
          lanes[i] = Compute(BinaryOp::kAdd, ramp, lanes[i - 1], stride);
        }
        return lanes;
      },
      [&](const Broadcast& node) {
        return Lanes(node.lanes(), EvaluateScalar(node.value()));
      },
      [&](const Shuffle& shuffle) {
        Lanes joined;
        for (const Expr& vector : shuffle.vectors()) {
          std::ranges::copy(EvaluateLanes(vector), std::back_inserter(joined));
        }
        Lanes picked;
        for (const Expr& pick : shuffle.picks().As<Shape>().dims()) {
          picked.push_back(joined[pick.As<IntConst>().value()]);
        }
        return picked;
      },
      [&](const Expr& other) {
        return std::get<Lanes>(EvaluateByKind(other));
      });
}

bool Activation::EvaluateCondition(const Expr& expr) {
  const Lane lane = EvaluateScalar(expr);
  if (!lane.written) Fail(expr.span(), "a condition is unwritten");
  return lane.value.i != 0;
}

int64_t Activation::EvaluateIndex(const Expr& expr) {
  const Lane lane = EvaluateScalar(expr);
  if (!lane.written) Fail(expr.span(), "a bound or a dimension is unwritten");
  return lane.value.i;
}

std::vector<int64_t> Activation::EvaluateIndices(List<Expr> exprs) {
  std::vector<int64_t> values;
  values.reserve(exprs.size());
  for (const Expr& expr : exprs) values.push_back(EvaluateIndex(expr));
  return values;
}

std::vector<bool> Activation::EvaluateMask(const Expr& predicate, int lanes) {
  std::vector<bool> mask(lanes, true);
  if (!predicate) return mask;
  const Lanes values = EvaluateLanes(predicate);
  for (int i = 0; i < lanes; ++i) {
    if (!values[i].written) Fail(predicate.span(), "a condition is unwritten");
    mask[i] = values[i].value.i != 0;
  }
  return mask;
}

}  // namespace weft::interp
