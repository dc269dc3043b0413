#include "transforms/schedule/cpu/winograd/winograd_transforms.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/arithmetic.h"

namespace weft {
namespace {

// The coefficients of the product of `y - point^2` over the points but
// `skipped`, lowest first.
std::vector<double> VanishingAt(List<double> points, double skipped = 0) {
  std::vector<double> product = {1};
  for (const double point : points) {
    if (point == skipped) continue;
    product.insert(product.begin(), 0);
    for (size_t i = 0; i + 1 < product.size(); ++i)
      product[i] -= point * point * product[i + 1];
  }
  return product;
}

Expr Times(const Expr& value, double factor) {
  return factor == 1 ? value : value * factor;
}

// Of every second value from `first` on.
Expr Combination(List<double> coefficients, List<Expr> values, size_t first) {
  Expr sum;
  for (size_t i = coefficients.size(); i-- > 0;) {
    const Expr term = Times(values[first + (2 * i)], coefficients[i]);
    sum = sum ? sum + term : term;
  }
  return sum;
}

}  // namespace

// Points on both sides of 1 lose a third as much precision as 1 and 2 do.
WinogradTransforms::WinogradTransforms(int side, std::vector<Stmt>& lets)
    : side_(side),
      points_(side == 2 ? std::vector{1.0} : std::vector{0.625, 1.5}),
      lets_(lets) {}

Expr WinogradTransforms::Bound(Expr value) {
  if (value.Is<Var>()) return value;
  Var var("w", value.type());
  lets_.push_back(Let(var, std::move(value)));
  return var;
}

// Each sweep also transposes, so two of them restore the order.
WinogradTransforms::Square WinogradTransforms::BothWays(
    Square square, size_t width,
    Line (WinogradTransforms::*transform)(const Line&), RowObserver observe) {
  for (int sweep = 0; sweep < 2; ++sweep) {
    const size_t height = square.size() / width;
    Square swept;
    for (size_t row = 0; row < height; ++row) {
      Line line;
      for (size_t i = 0; i < width; ++i)
        line.push_back(Bound(square[(row * width) + i]));
      if (sweep == 0) observe(row, line);
      line = (this->*transform)(line);
      swept.resize(line.size() * height);
      // The last values are left to their one user, which frees registers.
      for (size_t i = 0; i < line.size(); ++i)
        swept[(i * height) + row] = sweep == 0 ? Bound(line[i]) : line[i];
    }
    square = std::move(swept);
    width = height;
  }
  return square;
}

WinogradTransforms::Line WinogradTransforms::WeightLine(const Line& taps) {
  if (IsInteger(taps[0].dtype())) {
    const Expr ends = Bound(taps[0] + taps[2]);
    return {taps[0] * -2, ends + taps[1], ends - taps[1], taps[2] * 2};
  }
  Line line = {taps[0] / VanishingAt(points_)[0]};
  for (const double point : points_) {
    double divisor = 2 * point * point;
    for (const double other : points_)
      divisor *= other == point ? 1 : (point * point) - (other * other);
    for (const double x : {point, -point})
      line.push_back((taps[0] + (taps[1] * x) + (taps[2] * (x * x))) *
                     (1 / divisor));
  }
  line.push_back(taps[2]);
  return line;
}

WinogradTransforms::Line WinogradTransforms::SampleLine(const Line& samples) {
  Line line = {Combination(VanishingAt(points_), samples, 0)};
  for (const double point : points_) {
    const std::vector<double> others = VanishingAt(points_, point);
    const Expr even = Bound(Combination(others, samples, 2));
    const Expr odd = Bound(Combination(others, samples, 1));
    line.push_back(even + Times(odd, point));
    line.push_back(even + Times(odd, -point));
  }
  line.push_back(Combination(VanishingAt(points_), samples, 1));
  return line;
}

double WinogradTransforms::GainAt(size_t position) const {
  if (position == 0 || position > side_) return 1;
  return std::max(1.0, std::pow(points_[(position - 1) / 2], side_ - 1));
}

WinogradTransforms::Line WinogradTransforms::ResultLine(const Line& products) {
  Line line(side_);
  line.front() = products.front();
  line.back() = products.back();
  for (size_t pair = 0; pair < points_.size(); ++pair) {
    const Expr& plus = products[(2 * pair) + 1];
    const Expr& minus = products[(2 * pair) + 2];
    const Expr by_parity[] = {Bound(plus + minus), Bound(plus - minus)};
    for (size_t i = 0; i < side_; ++i) {
      const Expr term = Times(by_parity[i % 2], std::pow(points_[pair], i));
      line[i] = line[i] ? line[i] + term : term;
    }
  }
  return line;
}

}  // namespace weft
