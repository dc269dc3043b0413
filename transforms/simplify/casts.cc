#include "transforms/simplify/casts.h"

#include "ir/arithmetic.h"

namespace weft {
namespace {

// The bits of magnitude that a dtype holds exactly.
int Precision(DType dtype) {
  switch (dtype) {
    case DType::kF16:
      return 11;
    case DType::kBF16:
      return 8;
    case DType::kF32:
      return 24;
    case DType::kF64:
      return 53;
    default:
      return BitWidth(dtype) - (IsSigned(dtype) ? 1 : 0);
  }
}

bool HoldsAllOf(DType wide, DType narrow) {
  if (IsFloat(narrow)) {
    return wide == narrow ||
           (IsFloat(wide) && BitWidth(wide) > BitWidth(narrow));
  }
  return Precision(wide) >= Precision(narrow) &&
         (IsFloat(wide) || IsSigned(wide) || !IsSigned(narrow));
}

Expr NeedlessCast(const Cast& cast, Rewriter& rewriter) {
  if (cast.value().dtype() == cast.dtype()) return cast.value();
  const auto* inner = rewriter.ValueOf(cast.value()).TryAs<Cast>();
  if (inner == nullptr ||
      (!cast.value().Is<Cast>() && !inner->value().Is<Var>())) {
    return {};
  }
  const Expr& value = inner->value();
  const Interval room = Interval::Of(inner->dtype());
  const bool happens_to_fit = IsSmallInteger(value.type()) &&
                              IsSmallInteger(inner->type()) &&
                              room.Hull(rewriter.facts().Bounds(value)) == room;
  return happens_to_fit ||
                 CanSkipCast(value.dtype(), inner->dtype(), cast.dtype())
             ? CastTo(cast.dtype(), value)
             : Expr();
}

}  // namespace

bool CanSkipCast(DType from, DType middle, DType to) {
  if (middle == to) return true;
  if (HoldsAllOf(middle, from)) {
    // A float saturates where an integer wraps.
    return IsFloat(from) || !IsFloat(middle) || !IsInteger(to) ||
           HoldsAllOf(to, from);
  }
  return !IsFloat(from) && IsInteger(middle) && IsInteger(to) &&
         BitWidth(to) <= BitWidth(middle);
}

Patterns CastPatterns() { return {MakePattern("needless-cast", NeedlessCast)}; }

}  // namespace weft
