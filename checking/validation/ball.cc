#include "checking/validation/ball.h"

#include <cfloat>
#include <cmath>

namespace weft::validation {

Expr Bindings::Hold(Expr value) {
  if (!value || value.children().empty()) return value;
  const Var var("t", value.type());
  stmts_.push_back(Let(var, std::move(value)));
  return var;
}

Expr Bindings::Before(Expr result) const {
  return stmts_.empty() ? result : Block(AsStatement(), result);
}

Type RadiusType(const Type& type) {
  const auto* tuple = type.TryAs<TupleType>();
  if (tuple == nullptr)
    return ScalarType(DType::kF64, type.Is<ScalarType>() ? type.lanes() : 1);
  std::vector<Type> items;
  for (const Type& item : tuple->items()) items.push_back(RadiusType(item));
  return TupleType(items);
}

Expr RadiusOrZero(const Bounded& x) {
  if (x.radius) return x.radius;
  const auto* tuple = x.value.type().TryAs<TupleType>();
  if (tuple == nullptr) return Number(RadiusType(x.value.type()), 0);
  std::vector<Expr> items;
  items.reserve(tuple->items().size());
  for (size_t i = 0; i < tuple->items().size(); ++i)
    items.push_back(RadiusOrZero({TupleItem(x.value, i)}));
  return Tuple(items);
}

DType StoredRadiusType(DType dtype) {
  return dtype == DType::kF64 ? DType::kF64 : DType::kF32;
}

Expr UnlessInDoubt(const Expr& doubt, const Bounded& x) {
  if (!doubt) return x.radius;
  const Expr radius = RadiusOrZero(x);
  const auto* tuple = radius.type().TryAs<TupleType>();
  if (tuple == nullptr) return OrAnything(Eq(doubt, 0), radius);
  std::vector<Expr> items;
  items.reserve(tuple->items().size());
  for (size_t i = 0; i < tuple->items().size(); ++i) {
    items.push_back(
        UnlessInDoubt(doubt, {TupleItem(x.value, i), TupleItem(radius, i)}));
  }
  return Tuple(items);
}

FloatFormat FormatOf(DType dtype) {
  if (dtype == DType::kF16) return {0x1p-11, 65504, 0x1p-24};
  if (dtype == DType::kBF16) return {0x1p-8, 0x1.FEp127, FLT_MIN};
  if (dtype == DType::kF32) return {0x1p-24, FLT_MAX, FLT_MIN};
  return {0x1p-53, DBL_MAX, DBL_MIN};
}

Expr Real(const Expr& like, double value) {
  return Number(ScalarType(DType::kF64, like.lanes()), value);
}
Expr Wide(const Expr& x) { return CastTo(DType::kF64, x); }
Expr IsFinite(const Expr& x) { return Lt(Abs(x), HUGE_VAL); }
Expr IsNan(const Expr& x) { return Ne(x, x); }
Expr IsWhole(const Expr& x) { return Eq(Unary(UnaryOp::kFloor, x), x); }
Expr OrZero(const Expr& condition, const Expr& x) {
  return Select(condition, x, Real(x, 0));
}
Expr OrAnything(const Expr& condition, const Expr& x) {
  return Select(condition, x, Real(x, HUGE_VAL));
}
// The margin keeps the least float, which masks are made of, in range.
Expr IsInRange(DType dtype, const Expr& size) {
  const FloatFormat format = FormatOf(dtype);
  return Le(size * 0.5, format.largest * (0.5 + (kSlack * format.epsilon)));
}

Expr IsSmall(DType dtype, const Expr& size) {
  return Le(Abs(size), 1 / FormatOf(dtype).epsilon);
}

Expr Settle(DType dtype, const Expr& centre, Expr radius,
            const Expr& is_certain, Bindings& code) {
  radius = code.Hold(std::move(radius));
  return Select(
      IsFinite(centre),
      OrAnything(And(IsFinite(radius),
                     IsInRange(dtype, Min(Abs(centre) + Abs(radius), DBL_MAX))),
                 radius),
      OrAnything(is_certain, Real(centre, 0)));
}

}  // namespace weft::validation
