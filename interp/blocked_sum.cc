#include "interp/blocked_sum.h"

#include <algorithm>
#include <cmath>

#include "ir/algebra/sums.h"
#include "runtime/numbers/arithmetic.h"

namespace weft::interp {
namespace {

constexpr Lane kNothing = {{.f = -0.0}};

absl::Span<Lane> LanesOf(Datum& number) {
  if (auto* const scalar = std::get_if<ScalarDatum>(&number))
    return {&scalar->lane, 1};
  return absl::MakeSpan(std::get<Lanes>(number));
}

}  // namespace

void BlockedSum::StartPoint(Datum& partial) {
  if (++points_ <= kSumBlock) return;
  points_ = 1;
  AddBlock(LanesOf(partial));
  std::ranges::fill(LanesOf(partial), kNothing);
}

void BlockedSum::Finish(Datum& partial) {
  if (total_.empty()) return;
  AddBlock(LanesOf(partial));
  std::ranges::copy(total_, LanesOf(partial).begin());
}

void BlockedSum::AddBlock(absl::Span<Lane> partial) {
  const auto minus = [&](Scalar a, Scalar b) {
    return ApplyBinary(BinaryOp::kSub, dtype_, a, b);
  };
  total_.resize(partial.size(), kNothing);
  excess_.resize(partial.size(), Scalar{.f = 0});
  for (size_t i = 0; i < partial.size(); ++i) {
    const Scalar before = total_[i].value;
    const Scalar addend = minus(partial[i].value, excess_[i]);
    const Scalar after = ApplyBinary(BinaryOp::kAdd, dtype_, before, addend);
    const Scalar excess = minus(minus(after, before), addend);
    excess_[i].f = std::isfinite(excess.f) ? excess.f : 0;
    total_[i] =
        total_[i].written && partial[i].written ? Lane{after} : kUnwritten;
  }
}

}  // namespace weft::interp
