// Chooses Winograd's method for a contraction that is a 3x3 convolution with
// constant weights. The schedule and `choose-layout` both ask this.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_CONVOLUTION_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_CONVOLUTION_H_

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "analysis/facts.h"
#include "analysis/loops/reduction_nest.h"
#include "ir/nodes.h"
#include "target/instructions.h"
#include "transforms/pass.h"

namespace weft {

// result[image, y, x, output] = the sum over dy, dx and input of
// sample(image, y + dy, x + dx, input) * weight(output, input, dy, dx).
struct Convolution {
  static constexpr int kTaps = 3;

  // The weights of `output` for `input`, row by row.
  std::vector<Expr> Taps() const;

  Loop image;
  Loop y;
  Loop x;
  Loop output;
  Loop input;
  Var dy;
  Var dx;
  // The sample at `y` and `x`, with no offset.
  Expr sample;
  Expr weight;
  Let binding;
  // It cannot fail, and it reads nothing that it stores.
  Stmt epilogue;
  // The side of the square of results that one transformed tile gives: 2 or 4.
  int side = 0;
};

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
