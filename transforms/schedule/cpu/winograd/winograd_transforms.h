// The three transforms of Winograd's filtering with three taps, as expressions.
// They evaluate and interpolate at 0, at pairs of opposite points, and at
// infinity, in that order.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_WINOGRAD_TRANSFORMS_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_WINOGRAD_TRANSFORMS_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/nodes.h"

namespace weft {

class WinogradTransforms {
 public:
  // A square of values, row by row.
  using Square = std::vector<Expr>;

  // It is shown each row of a square, once that is bound to variables.
  using RowObserver = absl::FunctionRef<void(size_t row, List<Expr> values)>;

  // For squares of 2 by 2 or 4 by 4 results. Shared values are bound in `lets`.
  WinogradTransforms(int side, std::vector<Stmt>& lets);

  // From 3 by 3 taps, and from a tile of samples two wider than the results.
  // Integer taps, which need a side of 2, come out four times as large.
  Square OfWeights(Square taps) {
    return BothWays(std::move(taps), 3, &WinogradTransforms::WeightLine);
  }
  Square OfSamples(
      Square samples, RowObserver observe = [](size_t, List<Expr>) {}) {
    return BothWays(std::move(samples), side_ + 2,
                    &WinogradTransforms::SampleLine, observe);
  }
  // From the products of those two.
  Square ToResults(
      Square products, RowObserver observe = [](size_t, List<Expr>) {}) {
    return BothWays(std::move(products), side_ + 2,
                    &WinogradTransforms::ResultLine, observe);
  }
  // The largest factor by which a line's product at `position` enters a result.
  double GainAt(size_t position) const;

 private:
  using Line = std::vector<Expr>;

  Square BothWays(
      Square square, size_t width,
      Line (WinogradTransforms::*transform)(const Line&),
      RowObserver observe = [](size_t, List<Expr>) {});
  Line WeightLine(const Line& taps);
  Line SampleLine(const Line& samples);
  Line ResultLine(const Line& products);
  Expr Bound(Expr value);

  size_t side_;
  std::vector<double> points_;  // The positive ones.
  std::vector<Stmt>& lets_;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_WINOGRAD_TRANSFORMS_H_
