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

// `sum` is null at first.
void AddTo(Expr& sum, const Expr& term) { sum = sum ? sum + term : term; }

// Of every second value from `first` on.
Expr Combination(List<double> coefficients, List<Expr> values, size_t first) {
  Expr sum;
  for (size_t i = coefficients.size(); i-- > 0;)
    AddTo(sum, Times(values[first + (2 * i)], coefficients[i]));
  return sum;
}

std::vector<double> PositivePoints(int width) {
  if (width == 4) return {1};
  // Points on both sides of 1 lose a third as much precision as 1 and 2 do.
  if (width == 6) return {0.625, 1.5};
  return {0.5, 1, 2};
}

}  // namespace

WinogradTransforms::WinogradTransforms(const Convolution& conv,
                                       std::vector<Stmt>& lets)
    : rank_(conv.axes.size()),
      filtering_(conv.filtering),
      points_(PositivePoints(filtering_.width())),
      lets_(lets) {}

Expr WinogradTransforms::Bound(Expr value) {
  if (value.Is<Var>()) return value;
  Var var("w", value.type());
  lets_.push_back(Let(var, std::move(value)));
  return var;
}

// Each sweep also transposes, so two of them restore the order.
WinogradTransforms::Tile WinogradTransforms::AlongEachAxis(
    Tile tile, size_t width, Line (WinogradTransforms::*transform)(const Line&),
    RowObserver observe) {
  for (size_t sweep = 0; sweep < rank_; ++sweep) {
    const size_t height = tile.size() / width;
    Tile swept;
    for (size_t row = 0; row < height; ++row) {
      Line line;
      for (size_t i = 0; i < width; ++i)
        line.push_back(Bound(tile[(row * width) + i]));
      if (sweep == 0) observe(row, line);
      line = (this->*transform)(line);
      swept.resize(line.size() * height);
      // The last values are left to their one user, which frees registers.
      for (size_t i = 0; i < line.size(); ++i)
        swept[(i * height) + row] =
            sweep + 1 < rank_ ? Bound(line[i]) : line[i];
    }
    tile = std::move(swept);
    width = height;
  }
  return tile;
}

WinogradTransforms::Line WinogradTransforms::ByGroups(
    const Line& values, size_t length,
    Line (WinogradTransforms::*transform)(const Line&)) {
  Line line;
  for (int first = 0; first < filtering_.taps; first += filtering_.group) {
    Line group(values.begin() + first, values.end());
    group.resize(length, Number(values[0].type(), 0));
    std::ranges::move((this->*transform)(group), std::back_inserter(line));
  }
  line.resize(filtering_.points());
  return line;
}

WinogradTransforms::Line WinogradTransforms::WeightLine(const Line& taps) {
  return ByGroups(taps, filtering_.group, &WinogradTransforms::WeightGroup);
}

WinogradTransforms::Line WinogradTransforms::SampleLine(const Line& samples) {
  return ByGroups(samples, filtering_.width(),
                  &WinogradTransforms::SampleGroup);
}

WinogradTransforms::Line WinogradTransforms::WeightGroup(const Line& taps) {
  if (IsInteger(taps[0].dtype())) {
    const Expr ends = Bound(taps[0] + taps[2]);
    return {taps[0] * -2, ends + taps[1], ends - taps[1], taps[2] * 2};
  }
  Line line = {taps[0] / VanishingAt(points_)[0]};
  for (const double point : points_) {
    double divisor = 2 * point * point;
    for (const double other : points_)
      divisor *= other == point ? 1 : (point * point) - (other * other);
    Expr by_parity[2];
    for (size_t i = 0; i < taps.size(); ++i)
      AddTo(by_parity[i % 2], taps[i] * (std::pow(point, i) / divisor));
    const Expr even = Bound(by_parity[0]);
    const Expr odd = Bound(by_parity[1]);
    line.insert(line.end(), {even + odd, even - odd});
  }
  line.push_back(taps.back());
  return line;
}

WinogradTransforms::Line WinogradTransforms::SampleGroup(const Line& samples) {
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
  const size_t point = position % filtering_.width();
  if (point == 0 || point > 2 * points_.size()) return 1;
  return std::max(1.0, std::pow(points_[(point - 1) / 2], filtering_.side - 1));
}

WinogradTransforms::Line WinogradTransforms::ResultLine(const Line& products) {
  Line sums(filtering_.width());
  for (size_t i = 0; i < products.size(); ++i)
    AddTo(sums[i % sums.size()], products[i]);
  Line line(filtering_.side);
  line.front() = sums.front();
  line.back() = sums.back();
  for (size_t pair = 0; pair < points_.size(); ++pair) {
    const Expr plus = Bound(sums[(2 * pair) + 1]);
    const Expr minus = Bound(sums[(2 * pair) + 2]);
    const Expr by_parity[] = {Bound(plus + minus), Bound(plus - minus)};
    for (size_t i = 0; i < line.size(); ++i)
      AddTo(line[i], Times(by_parity[i % 2], std::pow(points_[pair], i)));
  }
  return line;
}

}  // namespace weft
