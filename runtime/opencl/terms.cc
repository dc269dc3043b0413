#include "runtime/opencl/terms.h"

#include <algorithm>
#include <bit>

#include "runtime/numbers/arithmetic.h"

namespace weft::opencl {
namespace {

TermRange RangeOfRemainder(BinaryOp op, TermRange x, TermRange y) {
  const int64_t most = std::max({-y.least, y.greatest, int64_t{1}}) - 1;
  if (y.least < 0) return {-most, most};
  if (x.least >= 0) return {0, std::min(x.greatest, most)};
  return {op == BinaryOp::kFloorMod ? 0 : -most, most};
}

TermRange RangeOfOperator(BinaryOp op, TermRange x, TermRange y) {
  const auto at = [&](int64_t a, int64_t b) {
    return ApplyBinary(op, DType::kIndex, {.i = a}, {.i = b}).i;
  };
  if (x.least == x.greatest && y.least == y.greatest) {
    const int64_t value = at(x.least, y.least);
    return {value, value};
  }
  // Nothing below can overflow on operands of 32 bits.
  if (!Holds(Term::Assumption::kFitsInt, x) ||
      !Holds(Term::Assumption::kFitsInt, y) || op > BinaryOp::kMax)
    return {};
  if (op == BinaryOp::kMod || op == BinaryOp::kFloorMod)
    return RangeOfRemainder(op, x, y);
  if (IsDivision(op) && y.least <= 0) {
    const int64_t most = std::max(-x.least, x.greatest);
    return {-most, most};
  }
  // What is left is monotonic in each operand, so its ends are at the corners.
  const auto [least, greatest] =
      std::minmax({at(x.least, y.least), at(x.least, y.greatest),
                   at(x.greatest, y.least), at(x.greatest, y.greatest)});
  return {least, greatest};
}

}  // namespace

TermRange RangeOf(const Term& term, TermRange first, TermRange second) {
  if (term.form == Term::Form::kOperator)
    return RangeOfOperator(term.op, first, second);
  // A loop may be empty, and then any range will do.
  return {first.least, std::max(first.least, second.greatest)};
}

std::vector<TermRange> RangesOf(absl::Span<const Term> terms,
                                absl::Span<const KernelSlot> slots) {
  std::vector<TermRange> ranges;
  ranges.reserve(terms.size());
  for (const Term& term : terms) {
    if (term.form == Term::Form::kConstant)
      ranges.push_back({term.first, term.second});
    else if (term.form == Term::Form::kSlot)
      ranges.push_back({slots[term.first].i, slots[term.first].i});
    else
      ranges.push_back(RangeOf(term, ranges[term.first], ranges[term.second]));
  }
  return ranges;
}

bool Holds(Term::Assumption assumption, TermRange range) {
  const int64_t below =
      assumption == Term::Assumption::kIsPositiveInt ? 0 : INT32_MIN;
  return assumption == Term::Assumption::kNone ||
         (range.least > below && range.greatest <= INT32_MAX);
}

// The multiplier is 2^(31 + shift) / divisor, rounded up. That adds less than
// 1 / divisor to any quotient of 31 bits, so the floor stays as it is.
Reciprocal ReciprocalOf(int64_t divisor) {
  if (divisor <= 0 || divisor > INT32_MAX) return {};
  const auto below = static_cast<uint64_t>(divisor - 1);
  const auto shift = static_cast<uint32_t>(std::bit_width(below));
  const uint64_t power = uint64_t{1} << (31 + shift);
  return {static_cast<uint32_t>((power + below) / (below + 1)), shift};
}

}  // namespace weft::opencl
