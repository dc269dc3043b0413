// The three transforms of Winograd's filtering, as expressions. They evaluate
// and interpolate at 0, at pairs of opposite points, and at infinity, in that
// order. The points of a group of taps follow those of the group before.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_WINOGRAD_TRANSFORMS_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_WINOGRAD_TRANSFORMS_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/nodes.h"
#include "transforms/schedule/cpu/winograd/convolution.h"

namespace weft {

class WinogradTransforms {
 public:
  // A line of values, or a square of them row by row.
  using Tile = std::vector<Expr>;

  // It is shown each row of a tile, once that is bound to variables.
  using RowObserver = absl::FunctionRef<void(size_t row, List<Expr> values)>;

  // Shared values are bound in `lets`.
  WinogradTransforms(const Convolution& conv, std::vector<Stmt>& lets);

  // Integer taps, which need F(2, 3), come out twice as large for each axis.
  Tile OfWeights(Tile taps) {
    return AlongEachAxis(std::move(taps), filtering_.taps,
                         &WinogradTransforms::WeightLine);
  }
  Tile OfSamples(
      Tile samples, RowObserver observe = [](size_t, List<Expr>) {}) {
    return AlongEachAxis(std::move(samples), filtering_.span(),
                         &WinogradTransforms::SampleLine, observe);
  }
  // From the products of those two.
  Tile ToResults(
      Tile products, RowObserver observe = [](size_t, List<Expr>) {}) {
    return AlongEachAxis(std::move(products), filtering_.points(),
                         &WinogradTransforms::ResultLine, observe);
  }
  // The largest factor by which a line's product at `position` enters a result.
  double GainAt(size_t position) const;

 private:
  using Line = std::vector<Expr>;

  Tile AlongEachAxis(
      Tile tile, size_t width,
      Line (WinogradTransforms::*transform)(const Line&),
      RowObserver observe = [](size_t, List<Expr>) {});
  // Joins the transforms of the `length` values that each group starts.
  Line ByGroups(const Line& values, size_t length,
                Line (WinogradTransforms::*transform)(const Line&));
  Line WeightGroup(const Line& taps);
  Line SampleGroup(const Line& samples);
  Line WeightLine(const Line& taps);
  Line SampleLine(const Line& samples);
  Line ResultLine(const Line& products);
  Expr Bound(Expr value);

  size_t rank_;
  Filtering filtering_;
  std::vector<double> points_;  // The positive ones.
  std::vector<Stmt>& lets_;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_WINOGRAD_TRANSFORMS_H_
