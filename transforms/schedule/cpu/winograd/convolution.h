// Chooses Winograd's method for a contraction that is a convolution with
// constant weights: along one axis, or 3x3. The schedule and `choose-layout`
// both ask this.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_CONVOLUTION_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_CONVOLUTION_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "analysis/facts.h"
#include "analysis/loops/reduction_nest.h"
#include "ir/nodes.h"
#include "target/instructions.h"
#include "transforms/pass.h"

namespace weft {

// Winograd's filtering along one axis, F(side, group). A longer window is cut
// into groups of taps, whose products are added before they are transformed
// back.
struct Filtering {
  // The number of points at which a group is evaluated.
  int width() const { return side + group - 1; }
  // The number of samples that a line of results reads.
  int span() const { return side + taps - 1; }
  // The number of products. The point at infinity takes only a group's last
  // tap, so a short group does without it.
  int points() const {
    return (taps / group * width()) + (taps % group == 0 ? 0 : width() - 1);
  }

  int taps = 0;
  // The number of results that one transformed line gives.
  int side = 0;
  int group = 0;
};

// An axis along which a window slides. A dilated convolution is that many plain
// ones, interleaved.
struct SlidingAxis {
  Loop position;
  Var tap;
  int64_t dilation = 1;
};

// result[images, positions, output] = the sum over taps and input of
// sample(images, positions + taps * dilations, input) *
// weight(output, input, taps).
struct Convolution {
  // The offsets in a line or a square of `length` along each axis, row by row.
  std::vector<std::vector<int>> Offsets(int length) const;
  // The weights of `output` for `input`, row by row.
  std::vector<Expr> Taps() const;
  // The number of products for a tile, an input and an output.
  int Points() const;

  std::vector<Loop> images;
  // There are one or two, and `filtering` applies to each.
  std::vector<SlidingAxis> axes;
  Filtering filtering;
  Loop output;
  Loop input;
  // The sample at the positions, with no offset.
  Expr sample;
  Expr weight;
  Let binding;
  // It cannot fail, and it reads nothing that it stores.
  Stmt epilogue;
};

// The guard of a convolution of floats adds so many products to the points.
inline constexpr int kGuardProducts = 2;

// The instruction that multiplies transformed integers. Nothing if there is
// none, or if one on bytes does the direct sum as fast.
std::optional<DotInstruction> WinogradDot(const TargetDescription& target);

// Nothing if `nest` is no such convolution, or if the direct sum is cheaper.
std::optional<Convolution> ChooseWinograd(
    const ReductionNest& nest,
    absl::FunctionRef<bool(const Expr& buffer)> is_constant, Facts& facts,
    const PassContext& context);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_CONVOLUTION_H_
