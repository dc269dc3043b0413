#include "analysis/interval.h"

#include <algorithm>
#include <initializer_list>

#include "runtime/numbers/arithmetic.h"

namespace weft {
namespace {

using Wide = __int128;

IntervalResult Spanning(std::initializer_list<Wide> values) {
  const auto [least, greatest] = std::minmax(values);
  const Interval all;
  const auto fit = [&](Wide value) {
    return static_cast<int64_t>(std::clamp<Wide>(value, all.min, all.max));
  };
  return {{fit(least), fit(greatest)}, least < all.min || greatest > all.max};
}

// A quotient is monotonic in each operand while the divisor is positive.
IntervalResult Quotient(BinaryOp op, const Interval& a, const Interval& b) {
  if (b.min < 0) return {Interval(), true};
  if (b.min == b.max && b.min > 0 && a.min >= 0 && op != BinaryOp::kCeilDiv) {
    return {{a.min / b.min, a.max / b.min}};
  }
  const auto divide = [&](int64_t x, int64_t y) -> Wide {
    return ApplyBinary(op, DType::kIndex, {.i = x}, {.i = y}).i;
  };
  const int64_t least = std::min(std::max<int64_t>(b.min, 1), b.max);
  return Spanning({divide(a.min, least), divide(a.min, b.max),
                   divide(a.max, least), divide(a.max, b.max),
                   divide(a.max, b.min)});
}

IntervalResult Remainder(BinaryOp op, const Interval& a, const Interval& b) {
  if (b.min < 0) return {};
  const int64_t greatest = std::max<int64_t>(b.max - 1, 0);
  if (a.min >= 0) return {{0, std::min(a.max, greatest)}};
  return {{op == BinaryOp::kMod ? -greatest : 0, greatest}};
}

}  // namespace

Interval Interval::Of(DType dtype) {
  if (IsFloat(dtype) || BitWidth(dtype) == 64) return {};
  const int64_t count = int64_t{1} << BitWidth(dtype);
  return IsSigned(dtype) ? Interval{-count / 2, (count / 2) - 1}
                         : Interval{0, count - 1};
}

Interval Interval::Hull(const Interval& other) const {
  return {std::min(min, other.min), std::max(max, other.max)};
}

Interval Interval::Intersection(const Interval& other) const {
  const Interval both = {std::max(min, other.min), std::min(max, other.max)};
  // Code under contradictory facts never runs, so any answer will do.
  return both.min <= both.max ? both : *this;
}

IntervalResult ApplyToIntervals(BinaryOp op, const Interval& a,
                                const Interval& b) {
  const Wide low = a.min;
  const Wide high = a.max;
  switch (op) {
    case BinaryOp::kAdd:
      return Spanning({low + b.min, high + b.max});
    case BinaryOp::kSub:
      return Spanning({low - b.max, high - b.min});
    case BinaryOp::kMul:
      return Spanning({low * b.min, low * b.max, high * b.min, high * b.max});
    case BinaryOp::kDiv:
    case BinaryOp::kFloorDiv:
    case BinaryOp::kCeilDiv:
      return Quotient(op, a, b);
    case BinaryOp::kMod:
    case BinaryOp::kFloorMod:
      return Remainder(op, a, b);
    case BinaryOp::kMin:
      return {{std::min(a.min, b.min), std::min(a.max, b.max)}};
    case BinaryOp::kMax:
      return {{std::max(a.min, b.min), std::max(a.max, b.max)}};
    case BinaryOp::kBitAnd:
      if (b.min >= 0) return {{0, b.max}};
      break;
    default:
      break;
  }
  return {};
}

}  // namespace weft
