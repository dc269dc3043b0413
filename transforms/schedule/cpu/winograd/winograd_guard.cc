#include "transforms/schedule/cpu/winograd/winograd_guard.h"

#include <cmath>
#include <limits>
#include <utility>

#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ops/elements.h"

namespace weft {
namespace {

// How far the roots of the energy and of the products' squares may exceed the
// floor. The first covers errors that cancel, and the second those that add up,
// as where all channels are equal. They keep the worst error that a search over
// hostile weights and samples finds within the bound in docs/semantics.md, and
// they pass about 99 tiles in 100 of trained networks.
struct Limits {
  double energy;
  double products;
};
constexpr Limits kSquareLimits = {.energy = 64, .products = 150};
// The floor of a line counts nearly all of a window, and so has less to spare.
constexpr Limits kLineLimits = {.energy = 24, .products = 32};
// Below this, the squares of the samples may have underflowed.
constexpr double kLeastSquare = 1e-30;
// The least of nine random weights is about a sixth of their mean. The floor
// counts it twice, up to the mean, so that one limit suits random and uniform
// weights alike.
constexpr double kMeanOverLeast = 2;
// Where the floors of an output's weights are so much less than their means,
// hardly a tile would pass.
constexpr double kMostMeanOverFloor = 48;

// `sum` is null at first.
void Accumulate(Expr& sum, Expr term, std::vector<Stmt>& lets) {
  const Var var("guard", term.type());
  lets.push_back(Let(var, sum ? sum + term : std::move(term)));
  sum = var;
}

// These are loops, since the code that prepares weights runs only once.
Expr OverTaps(const Convolution& conv, BinaryOp op, Expr value) {
  std::vector<Axis> taps;
  taps.reserve(conv.axes.size());
  for (const SlidingAxis& axis : conv.axes)
    taps.emplace_back(axis.tap, Index(0), Index(conv.filtering.taps));
  return Instantiate(Fold(op, taps, std::move(value)));
}

Expr MeanOverTaps(const Convolution& conv, Expr value) {
  return OverTaps(conv, BinaryOp::kAdd, std::move(value)) / conv.Taps().size();
}

// A coarse weight, which is whole or survives being added to the total, may
// give an exact sum. Its input channel counts for nothing, so a result that has
// no other terms is never kept.
Expr FloorOfWeights(const Convolution& conv, const Expr& total) {
  const Expr least = OverTaps(
      conv, BinaryOp::kMin,
      WithLet("size", Abs(conv.weight), [&](const Expr& size) {
        const Expr is_coarse = Or(Eq(Unary(UnaryOp::kFloor, size), size),
                                  Eq((size + total) - total, size));
        return Select(is_coarse, Number(size.type(), 0), size);
      }));
  return Min(MeanOverTaps(conv, Abs(conv.weight)), least * kMeanOverLeast);
}

Expr OverInputs(const Convolution& conv, BinaryOp op, Expr value) {
  return Instantiate(Fold(op,
                          {Axis(conv.input.var, Index(0), conv.input.extent)},
                          std::move(value)));
}

}  // namespace

Expr LargestWeight(const Convolution& conv) {
  return OverInputs(conv, BinaryOp::kMax,
                    OverTaps(conv, BinaryOp::kMax, Abs(conv.weight)));
}

Expr TotalWeight(const Convolution& conv) {
  return OverInputs(conv, BinaryOp::kAdd,
                    OverTaps(conv, BinaryOp::kAdd, Abs(conv.weight)));
}

Expr ScaleOfOutput(const Convolution& conv) {
  const auto taps = static_cast<double>(conv.Taps().size());
  return WithLet("total", TotalWeight(conv), [&](const Expr& total) {
    const Expr floors =
        OverInputs(conv, BinaryOp::kAdd, FloorOfWeights(conv, total));
    return Select(
        Lt(floors * (kMostMeanOverFloor * taps), total),
        Number(total.type(), std::numeric_limits<double>::quiet_NaN()),
        LargestWeight(conv));
  });
}

GuardTerms GuardOfWeights(const Convolution& conv, const Expr& divisor,
                          const Expr& total) {
  const auto scaled = [&](const Expr& value) {
    return Cast(DType::kF64, value) / divisor;
  };
  const Expr square =
      WithLet("tap", scaled(conv.weight), [](const Expr& x) { return x * x; });
  // Weights that are all zero give the exact zero from any finite samples.
  return {MeanOverTaps(conv, square),
          Select(Eq(total, 0), Number(divisor.type(), 1),
                 scaled(FloorOfWeights(conv, total)))};
}

SampleGuard::SampleGuard(const Convolution& conv, std::vector<Stmt>& lets)
    : taps_(conv.filtering.taps), lets_(lets) {
  for (std::vector<int>& offset : conv.Offsets(conv.filtering.side)) {
    if (offset.front() % 2 == 0 && offset.back() % 2 == 0)
      cores_.push_back({std::move(offset)});
  }
}

void SampleGuard::AddRow(size_t row, List<Expr> samples) {
  Expr squares;
  for (const Expr& sample : samples)
    Accumulate(squares, sample * sample, lets_);
  Accumulate(energy_, squares, lets_);
  for (auto& [first, sum] : cores_) {
    if (first.size() == 2 && (std::cmp_less_equal(row, first[0]) ||
                              std::cmp_greater_equal(row, first[0] + taps_)))
      continue;
    for (const Expr& sample : samples.subspan(first.back() + 1, taps_ - 1))
      Accumulate(sum, Abs(sample), lets_);
  }
}

GuardTerms SampleGuard::Finish(
    absl::FunctionRef<Expr(List<int> offset)> has_result) {
  Expr least = cores_[0].sum_of_sizes;
  for (const auto& [first, sum] : List<Core>(cores_).subspan(1)) {
    const Expr core = Conditional(has_result(first), sum, least);
    // `min` would cost more, to pass on a NaN that the energy has anyway.
    Expr next;
    Accumulate(next, Select(Lt(core, least), core, least), lets_);
    least = next;
  }
  return {energy_, least};
}

void ProductGuard::Add(const Expr& product, double gain) {
  Accumulate(squares_[gain], product * product, lets_);
}

Expr ProductGuard::IsAccurate(const GuardTerms& products) const {
  const Limits limits = is_line_ ? kLineLimits : kSquareLimits;
  Expr error = kLeastSquare + (products.energy * std::pow(limits.energy, -2));
  for (const auto& [gain, squares] : squares_)
    error = std::move(error) + (squares * std::pow(gain / limits.products, 2));
  return Lt(error, products.floor * products.floor);
}

}  // namespace weft
