#include "transforms/schedule/cpu/winograd/winograd_guard.h"

#include <algorithm>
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
constexpr double kMostEnergy = 64;
constexpr double kMostProducts = 150;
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

Expr Combined(BinaryOp op, List<Expr> values) {
  Expr total = values[0];
  for (const Expr& value : values.subspan(1)) total = Binary(op, total, value);
  return total;
}

std::vector<Expr> Sizes(List<Expr> values) {
  std::vector<Expr> sizes(values.size());
  std::ranges::transform(values, sizes.begin(), Abs);
  return sizes;
}

Expr Mean(List<Expr> values) {
  return Combined(BinaryOp::kAdd, values) / values.size();
}

// A coarse weight, which is whole or survives being added to the total, may
// give an exact sum. Its input channel counts for nothing, so a result that has
// no other terms is never kept.
Expr FloorOfWeights(const Convolution& conv, const Expr& total) {
  const std::vector<Expr> sizes = Sizes(conv.Taps());
  Expr is_coarse = Bool(false);
  for (const Expr& size : sizes) {
    is_coarse =
        Or(std::move(is_coarse), Or(Eq(Unary(UnaryOp::kFloor, size), size),
                                    Eq((size + total) - total, size)));
  }
  return Select(
      is_coarse, Number(total.type(), 0),
      Min(Mean(sizes), Combined(BinaryOp::kMin, sizes) * kMeanOverLeast));
}

Expr OverInputs(const Convolution& conv, BinaryOp op, Expr value) {
  return Instantiate(Fold(op,
                          {Axis(conv.input.var, Index(0), conv.input.extent)},
                          std::move(value)));
}

}  // namespace

Expr LargestWeight(const Convolution& conv) {
  return OverInputs(conv, BinaryOp::kMax,
                    Combined(BinaryOp::kMax, Sizes(conv.Taps())));
}

Expr TotalWeight(const Convolution& conv) {
  return OverInputs(conv, BinaryOp::kAdd,
                    Combined(BinaryOp::kAdd, Sizes(conv.Taps())));
}

Expr ScaleOfOutput(const Convolution& conv) {
  constexpr int kTaps = Convolution::kTaps * Convolution::kTaps;
  return WithLet("total", TotalWeight(conv), [&](const Expr& total) {
    const Expr floors =
        OverInputs(conv, BinaryOp::kAdd, FloorOfWeights(conv, total));
    return Select(
        Lt(floors * (kMostMeanOverFloor * kTaps), total),
        Number(total.type(), std::numeric_limits<double>::quiet_NaN()),
        LargestWeight(conv));
  });
}

GuardTerms GuardOfWeights(const Convolution& conv, const Expr& divisor,
                          const Expr& total) {
  const auto scaled = [&](const Expr& value) {
    return Cast(DType::kF64, value) / divisor;
  };
  std::vector<Expr> squares = conv.Taps();
  for (Expr& tap : squares)
    tap = WithLet("tap", scaled(tap), [](const Expr& x) { return x * x; });
  // Weights that are all zero give the exact zero from any finite samples.
  return {Mean(squares), Select(Eq(total, 0), Number(divisor.type(), 1),
                                scaled(FloorOfWeights(conv, total)))};
}

SampleGuard::SampleGuard(int side, std::vector<Stmt>& lets)
    : side_(side), lets_(lets), cores_(side_ * side_ / 4) {}

void SampleGuard::AddRow(size_t row, List<Expr> samples) {
  Expr squares;
  for (const Expr& sample : samples)
    Accumulate(squares, sample * sample, lets_);
  Accumulate(energy_, squares, lets_);
  if (row == 0 || row > side_) return;
  for (size_t column = 1; column <= side_; ++column) {
    Accumulate(cores_[((row - 1) / 2 * (side_ / 2)) + ((column - 1) / 2)],
               Abs(samples[column]), lets_);
  }
}

GuardTerms SampleGuard::Finish(
    absl::FunctionRef<Expr(int dy, int dx)> has_result) {
  Expr least = cores_[0];
  for (int i = 1; i < std::ssize(cores_); ++i) {
    const Expr core =
        Conditional(has_result(i / 2 * 2, i % 2 * 2), cores_[i], least);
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
  Expr error = kLeastSquare + (products.energy * std::pow(kMostEnergy, -2));
  for (const auto& [gain, squares] : squares_)
    error = std::move(error) + (squares * std::pow(gain / kMostProducts, 2));
  return Lt(error, products.floor * products.floor);
}

}  // namespace weft
