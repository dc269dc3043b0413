#include "analysis/residue.h"

#include <algorithm>
#include <utility>

namespace weft {
namespace {

using Wide = __int128;

Wide Gcd(Wide a, Wide b) {
  while (b != 0) a = std::exchange(b, a % b);
  return a < 0 ? -a : a;
}

Wide Modulo(Wide value, Wide modulus) {
  return ((value % modulus) + modulus) % modulus;
}

Residue Reduced(Wide modulus, Wide remainder) {
  if (modulus != 0) remainder = Modulo(remainder, modulus);
  if (modulus > INT64_MAX || remainder != static_cast<int64_t>(remainder)) {
    return {};
  }
  return {static_cast<int64_t>(modulus), static_cast<int64_t>(remainder)};
}

}  // namespace

Residue Residue::Hull(const Residue& other) const {
  return Reduced(
      Gcd(Gcd(modulus, other.modulus), Wide{remainder} - other.remainder),
      remainder);
}

Residue Residue::Wrapped(int bits) const {
  return Reduced(Gcd(modulus, Wide{1} << std::min(bits, 62)), remainder);
}

bool Residue::Meets(const Residue& other) const {
  const Wide common = Gcd(modulus, other.modulus);
  const Wide gap = Wide{remainder} - other.remainder;
  return common == 0 ? gap == 0 : gap % common == 0;
}

Interval Residue::Trim(const Interval& interval) const {
  if (modulus <= 1) return interval;
  // An end that is open stays open.
  const Wide min =
      interval.min == INT64_MIN
          ? interval.min
          : interval.min + Modulo(Wide{remainder} - interval.min, modulus);
  const Wide max =
      interval.max == INT64_MAX
          ? interval.max
          : interval.max - Modulo(Wide{interval.max} - remainder, modulus);
  if (min > max) return interval;
  return {static_cast<int64_t>(min), static_cast<int64_t>(max)};
}

Residue ApplyToResidues(BinaryOp op, const Residue& a, const Residue& b) {
  const Wide x = a.remainder;
  const Wide y = b.remainder;
  const bool has_divisor = b.modulus == 0 && y > 0;
  switch (op) {
    case BinaryOp::kAdd:
      return Reduced(Gcd(a.modulus, b.modulus), x + y);
    case BinaryOp::kSub:
      return Reduced(Gcd(a.modulus, b.modulus), x - y);
    case BinaryOp::kMul:
      return Reduced(
          Gcd(Wide{a.modulus} * b.modulus, Gcd(a.modulus * y, b.modulus * x)),
          x * y);
    case BinaryOp::kMin:
    case BinaryOp::kMax:
      return a.Hull(b);
    case BinaryOp::kFloorDiv:
      if (!has_divisor || a.modulus % y != 0) return {};
      return Reduced(a.modulus / y, (x - Modulo(x, y)) / y);
    case BinaryOp::kFloorMod:
      if (has_divisor && a.modulus % y == 0) return Reduced(0, Modulo(x, y));
      [[fallthrough]];
    case BinaryOp::kMod:
      return has_divisor ? Reduced(Gcd(a.modulus, y), x) : Residue();
    default:
      return {};
  }
}

}  // namespace weft
