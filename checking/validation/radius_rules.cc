#include "checking/validation/radius_rules.h"

#include <utility>
#include <vector>

#include "ir/arithmetic.h"

namespace weft::validation {
namespace {

// A difference that is this much smaller than an operand has cancelled.
constexpr double kCancellation = 1024;

// As `Select`, but a scalar does not compute what it does not need.
Expr Lazily(const Expr& condition, const Expr& if_true, const Expr& if_false) {
  return condition.lanes() == 1
             ? Expr(Conditional(condition, if_true, if_false))
             : Select(condition, if_true, if_false);
}

// It is NaN or infinite if just one of the two is not finite.
Expr Distance(const Expr& x, const Expr& y) {
  return Select(Or(Eq(x, y), And(IsNan(x), IsNan(y))), Real(x, 0), Abs(x - y));
}

// How far the furthest of `ends` is from `centre`, once it is made a `dtype`.
Expr Furthest(List<Expr> ends, const Expr& centre, DType dtype,
              Bindings& code) {
  Expr furthest = Real(centre, 0);
  for (const Expr& end : ends) {
    furthest =
        Max(furthest, Distance(code.Hold(Wide(CastTo(dtype, end))), centre));
  }
  return code.Hold(furthest);
}

Expr Rounding(DType dtype, double roundings, const Expr& size) {
  return Abs(size) * (FormatOf(dtype).epsilon *
                      (BitWidth(dtype) == 16 ? kStorageRoundings : roundings));
}

Expr Underflow(DType dtype, const Expr& is_possible) {
  return OrZero(is_possible, Real(is_possible, FormatOf(dtype).tiny));
}

// The radius of an integer, which may be anything if it can wrap.
Expr Unwrapped(const Expr& result, Expr radius, Bindings& code) {
  radius = code.Hold(std::move(radius));
  const Expr centre = Wide(result);
  const DType dtype = result.dtype();
  return OrAnything(
      Or(Eq(radius, 0), And(Ge(centre - radius, Wide(Lowest(dtype))),
                            Le(centre + radius, Wide(Highest(dtype))))),
      radius);
}

Expr RadiusOfProduct(const Ball& a, const Ball& b) {
  return (Abs(a.centre) * b.radius) + (a.radius * (Abs(b.centre) + b.radius));
}

Expr EitherIsCertainlyNan(const Ball& a, const Ball& b) {
  return Or(a.IsCertainlyNan(), b.IsCertainlyNan());
}

// A sum is certain to be what it is where an operand is not finite.
Expr PassesOnNonFinite(const Ball& a, const Ball& b) {
  return Or(EitherIsCertainlyNan(a, b),
            And(IsFinite(a.radius + b.radius),
                Not(And(IsFinite(a.centre), IsFinite(b.centre)))));
}

Expr IsExactSum(const Ball& a, const Ball& b, const Expr& result) {
  return Or(Or(Eq(a.centre, 0), Eq(b.centre, 0)),
            And(And(IsWhole(a.centre), IsWhole(b.centre)),
                IsSmall(result.dtype(), Abs(a.centre) + Abs(b.centre))));
}

// Two sums in a row may be regrouped, so each has room for its rounding. But
// `(x + c) - c` is how programs round `x`, and there regrouping changes every
// digit. So a sum that can round in only one way gets a negative radius, which
// a later sum ignores if it cancels.
Expr RadiusOfFloatSum(BinaryOp op, const Bounded& lhs, const Bounded& rhs,
                      const Expr& result, Bindings& code) {
  const DType dtype = result.dtype();
  const Ball a(lhs, code);
  const Ball b(rhs, code);
  const Expr centre = code.Hold(Wide(result));
  const auto carried = [&](const Bounded& x, const Ball& ball) {
    return OrZero(Or(Ge(RadiusOrZero(x), 0),
                     Ge(Abs(centre) * kCancellation, Abs(ball.centre))),
                  ball.radius);
  };
  const Expr spread = code.Hold(carried(lhs, a) + carried(rhs, b));
  const Expr exact = code.Hold(Arithmetic(op, a.centre, b.centre));
  const Expr moved =
      Furthest({exact - spread, exact + spread}, centre, dtype, code);
  const Expr rounding = code.Hold(Rounding(dtype, kOperatorRoundings, centre));
  // Beside the least float, an end may overflow though no real sum does.
  const Expr radius =
      Select(Eq(moved, 0), 0 - rounding,
             Min(moved, spread + rounding) + Min(rounding, 4 * spread));
  return Settle(dtype, centre,
                OrZero(Not(And(Eq(spread, 0), IsExactSum(a, b, result))),
                       OrAnything(IsFinite(spread), radius)),
                Or(PassesOnNonFinite(a, b), Eq(moved, 0)), code);
}

// A product that overflows may be fused with a sum, and then does not.
Expr RadiusOfFloatProduct(const Ball& a, const Ball& b, const Expr& result,
                          Bindings& code) {
  const DType dtype = result.dtype();
  const Expr centre = code.Hold(Wide(result));
  const Expr is_exact =
      Or(Or(Or(a.IsExactly(0), b.IsExactly(0)),
            Or(a.IsExactly(1), b.IsExactly(1))),
         And(And(And(a.IsExact(), b.IsExact()), IsSmall(dtype, centre)),
             And(IsWhole(a.centre), IsWhole(b.centre))));
  const Expr rounding =
      Rounding(dtype, kOperatorRoundings, centre) + FormatOf(dtype).tiny;
  return Settle(dtype, centre,
                RadiusOfProduct(a, b) + OrZero(Not(is_exact), rounding),
                Or(EitherIsCertainlyNan(a, b),
                   And(PassesOnNonFinite(a, b),
                       And(a.HasCertainSign(), b.HasCertainSign()))),
                code);
}

Expr RadiusOfQuotient(const Ball& a, const Ball& b, const Expr& result,
                      Bindings& code) {
  const DType dtype = result.dtype();
  const Expr centre = code.Hold(Wide(result));
  const Expr spread =
      (a.radius + (Abs(centre) * b.radius)) / (Abs(b.centre) - b.radius);
  return Settle(dtype, centre,
                OrAnything(b.HasCertainSign(), spread) +
                    Rounding(dtype, kOperatorRoundings, centre) +
                    Underflow(dtype, Not(a.IsExactly(0))),
                Or(EitherIsCertainlyNan(a, b),
                   And(a.HasCertainSign(), b.HasCertainSign())),
                code);
}

Expr RadiusOfRemainder(const Ball& a, const Ball& b, const Expr& result,
                       Bindings& code) {
  const Expr centre = code.Hold(Wide(result));
  const Expr spread =
      code.Hold(a.radius + (Abs(a.centre / b.centre) * b.radius));
  const Expr may_wrap = Or(Le(Abs(centre), spread),
                           Ge(Abs(centre) + spread + b.radius, Abs(b.centre)));
  const Expr are_exact = code.Hold(And(a.IsExact(), b.IsExact()));
  return Settle(result.dtype(), centre,
                OrZero(Not(are_exact), OrAnything(Not(may_wrap), spread)),
                are_exact, code);
}

// `ends` are the function's values where its operands are furthest off.
Expr RadiusOfFunction(List<Expr> ends, const Expr& spread, const Expr& rounding,
                      const Expr& result, Bindings& code) {
  const Expr centre = code.Hold(Wide(result));
  Bindings inner;
  const Expr furthest = Furthest(ends, centre, result.dtype(), inner);
  const Expr moved = code.Hold(OrAnything(
      IsFinite(spread),
      Lazily(Eq(spread, 0), Real(centre, 0), inner.Before(furthest))));
  return Settle(result.dtype(), centre, moved + rounding, Eq(moved, 0), code);
}

Expr FunctionRounding(const Ball& x, const Expr& result) {
  return Rounding(result.dtype(), kFunctionRoundings, Wide(result)) +
         Underflow(result.dtype(), And(Ne(x.centre, 0), IsFinite(x.centre)));
}

Expr RadiusOfPower(const Ball& a, const Ball& b, bool has_exact_exponent,
                   const Expr& result, Bindings& code) {
  std::vector<Expr> ends;
  for (const Expr& base : {a.centre - a.radius, a.centre + a.radius}) {
    ends.push_back(Binary(BinaryOp::kPow, base, b.centre - b.radius));
    if (!has_exact_exponent)
      ends.push_back(Binary(BinaryOp::kPow, base, b.centre + b.radius));
  }
  return RadiusOfFunction(ends, a.radius + b.radius,
                          FunctionRounding(a, result), result, code);
}

// The loser counts only as far as it can overtake the winner.
Expr RadiusOfExtreme(const Ball& a, const Ball& b, const Expr& result,
                     Bindings& code) {
  const Expr centre = code.Hold(Wide(result));
  const Expr radius = code.Hold(Max(a.radius - Distance(a.centre, centre),
                                    b.radius - Distance(b.centre, centre)));
  return OrZero(Not(EitherIsCertainlyNan(a, b)),
                OrAnything(Not(IsNan(radius)), radius));
}

}  // namespace

Expr RadiusOfUnary(UnaryOp op, const Bounded& x, const Expr& result,
                   Bindings& code) {
  if (op <= UnaryOp::kAbs) return x.radius;
  if (op <= UnaryOp::kRound && !x.radius) return {};
  const Ball ball(x, code);
  const std::vector<Expr> ends = {Unary(op, ball.centre - ball.radius),
                                  Unary(op, ball.centre + ball.radius)};
  if (op <= UnaryOp::kRound) {
    return RadiusOfFunction(ends, ball.radius, Real(result, 0), result, code) *
           kSlack;
  }
  Expr rounding = FunctionRounding(ball, result);
  // A periodic function may turn, or pass a pole, between the ends.
  if (op == UnaryOp::kSin || op == UnaryOp::kCos || op == UnaryOp::kTan)
    rounding = OrAnything(Lt(ball.radius, 1), rounding);
  return RadiusOfFunction(ends, ball.radius, rounding, result, code);
}

Expr RadiusOfBinary(BinaryOp op, const Bounded& a, const Bounded& b,
                    const Expr& result, Bindings& code) {
  const bool is_extreme = op == BinaryOp::kMin || op == BinaryOp::kMax;
  const bool is_sum = op == BinaryOp::kAdd || op == BinaryOp::kSub;
  const bool is_float = IsFloat(result.dtype());
  if (!a.radius && !b.radius && (is_extreme || !is_float)) return {};
  if (is_float && is_sum) return RadiusOfFloatSum(op, a, b, result, code);
  const Ball x(a, code);
  const Ball y(b, code);
  if (is_extreme) return RadiusOfExtreme(x, y, result, code);
  if (is_sum) return Unwrapped(result, x.radius + y.radius, code);
  if (op == BinaryOp::kMul) {
    return is_float ? RadiusOfFloatProduct(x, y, result, code)
                    : Unwrapped(result, RadiusOfProduct(x, y), code);
  }
  if (!is_float) return UnlessInDoubt(x.radius + y.radius, {result});
  if (op == BinaryOp::kDiv) return RadiusOfQuotient(x, y, result, code);
  if (op == BinaryOp::kMod) return RadiusOfRemainder(x, y, result, code);
  return RadiusOfPower(x, y, !b.radius, result, code);
}

Expr RadiusOfAccumulation(const Bounded& a, const Bounded& b,
                          const Expr& result, Bindings& code) {
  const Ball x(a, code);
  const Ball y(b, code);
  const Expr sizes = (Min(Abs(x.centre), Abs(y.centre)) * kSumRoundings) +
                     (Max(Abs(x.centre), Abs(y.centre)) * kStorageRoundings);
  return Settle(result.dtype(), code.Hold(Wide(result)),
                x.radius + y.radius +
                    OrZero(Not(IsExactSum(x, y, result)),
                           sizes * FormatOf(result.dtype()).epsilon),
                PassesOnNonFinite(x, y), code);
}

Expr RadiusOfCast(const Bounded& x, const Expr& result, Bindings& code) {
  const DType from = x.value.dtype();
  const DType to = result.dtype();
  const bool may_skip_rounding = IsFloat(to) && BitWidth(to) == 16;
  if (!x.radius && !may_skip_rounding) return {};
  if (to == DType::kBool)
    return RadiusOfCompare(x, {Number(x.value.type(), 0)}, code);
  if (IsFloat(from) && IsFloat(to) && BitWidth(to) > BitWidth(from))
    return x.radius;
  const Ball ball(x, code);
  if (!IsFloat(from) && !IsFloat(to))
    return Unwrapped(result, ball.radius, code);
  const Expr centre = code.Hold(Wide(result));
  const Expr spread =
      code.Hold(IsFloat(from) ? ball.radius : ball.radius * kSlack);
  const Expr furthest =
      Furthest({ball.centre - spread, ball.centre + spread}, centre, to, code);
  const Expr moved =
      code.Hold(OrZero(Ne(spread, 0), OrAnything(IsFinite(spread), furthest)));
  if (!IsFloat(to)) return moved;
  const Expr skipped =
      may_skip_rounding
          ? (Abs(centre - ball.centre) * kStorageRoundings) + spread
          : Real(centre, 0);
  return Settle(to, centre, moved + skipped, Eq(moved, 0), code);
}

Expr RadiusOfCompare(const Bounded& a, const Bounded& b, Bindings& code) {
  if (!a.radius && !b.radius) return {};
  const Ball x(a, code);
  const Ball y(b, code);
  const Expr spread = code.Hold(x.radius + y.radius);
  return Wide(And(Gt(spread, 0), Or(Not(IsFinite(spread)),
                                    Le(Abs(x.centre - y.centre), spread))));
}

Expr RadiusOfLogical(LogicalOp op, const Bounded& a, const Bounded& b) {
  if (!a.radius && !b.radius) return {};
  const auto decides = [&](const Bounded& x) {
    return And(Eq(RadiusOrZero(x), 0),
               op == LogicalOp::kOr ? x.value : Not(x.value));
  };
  return OrZero(Not(Or(decides(a), decides(b))),
                Max(RadiusOrZero(a), RadiusOrZero(b)));
}

Expr RadiusOfSelect(const Bounded& condition, const Bounded& if_true,
                    const Bounded& if_false, const Expr& result,
                    Bindings& code) {
  if (!condition.radius && !if_true.radius && !if_false.radius) return {};
  const Expr chosen = code.Hold(
      Select(condition.value, RadiusOrZero(if_true), RadiusOrZero(if_false)));
  if (!condition.radius) return chosen;
  if (!result.type().Is<ScalarType>())
    return UnlessInDoubt(condition.radius, {result, chosen});
  const Ball a(if_true, code);
  const Ball b(if_false, code);
  const Expr either = code.Hold(
      (Distance(a.centre, b.centre) * (IsFloat(result.dtype()) ? kSlack : 1)) +
      Max(a.radius, b.radius));
  return Select(Eq(condition.radius, 0), chosen,
                OrAnything(IsFinite(either), either));
}

}  // namespace weft::validation
