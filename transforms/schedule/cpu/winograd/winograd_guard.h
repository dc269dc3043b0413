// Decides which results of Winograd's method are accurate enough to keep.
//
// The method's rounding error follows all the samples of a tile, but a result
// may only be off in proportion to its own terms. So two more products ride
// along with the transformed ones, for each tile and output channel:
//
//   energy = the sum over inputs of mean(weight^2) * sum(sample^2)
//   floor  = the sum over inputs of least(|weight|) * least(window's |samples|)
//
// `energy` and the squares of the transformed products measure the rounding
// error. `floor` bounds the sum of the sizes of any one result's terms from
// below. The tile is kept only if the error is small beside it, which NaN,
// infinities, outliers and windows of zeros all prevent. Weights count as
// divided by the largest of their output channel, so that squares of small ones
// do not underflow.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_WINOGRAD_GUARD_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_WINOGRAD_GUARD_H_

#include <cstdint>
#include <map>
#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/nodes.h"
#include "transforms/schedule/cpu/winograd/convolution.h"

namespace weft {

// The guard's limits hold if no accumulator takes more input channels than
// this.
inline constexpr int64_t kWinogradSumBlock = 64;

// The factors of the two products, or the products themselves.
struct GuardTerms {
  Expr energy;
  Expr floor;
};

// These give the largest size, and the sum of the sizes, of the weights of
// `conv.output`.
Expr LargestWeight(const Convolution& conv);
Expr TotalWeight(const Convolution& conv);

// The largest size, or NaN if the output channel always takes the direct sum:
// so many of its weights are zeros, or may give exact sums, that hardly a tile
// would pass.
Expr ScaleOfOutput(const Convolution& conv);

// The factors for `conv.input`, as `f64`, of weights that are divided by
// `divisor`. `total` holds `TotalWeight`.
GuardTerms GuardOfWeights(const Convolution& conv, const Expr& divisor,
                          const Expr& total);

// Sums up one input channel of a tile, a row at a time, so that the samples
// need not stay in registers.
class SampleGuard {
 public:
  // Values are bound in `lets`.
  SampleGuard(const Convolution& conv, std::vector<Stmt>& lets);

  void AddRow(size_t row, List<Expr> samples);
  // `has_result` tells whether the image has the tile's result at that offset.
  GuardTerms Finish(absl::FunctionRef<Expr(List<int> offset)> has_result);

 private:
  // The samples that all the windows of a pair of results read, or of a square
  // of 2 by 2.
  struct Core {
    std::vector<int> first_result;
    Expr sum_of_sizes = {};
  };

  int taps_;
  std::vector<Stmt>& lets_;
  Expr energy_;
  std::vector<Core> cores_;
};

// Sums up the products of one output channel of a tile, as they are
// transformed.
class ProductGuard {
 public:
  ProductGuard(const Convolution& conv, std::vector<Stmt>& lets)
      : is_line_(conv.axes.size() == 1), lets_(lets) {}

  // `gain` is the largest factor by which `product` enters a result.
  void Add(const Expr& product, double gain);
  // Whether the tile may be kept, given the guard's own two products.
  Expr IsAccurate(const GuardTerms& products) const;

 private:
  bool is_line_;
  std::vector<Stmt>& lets_;
  // The sum of the squares of the products, for each gain.
  std::map<double, Expr> squares_;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_WINOGRAD_GUARD_H_
