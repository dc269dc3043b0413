// Whether a 3x3 convolution is better done by Winograd's method.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_WINOGRAD_SIZE_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_WINOGRAD_SIZE_H_

#include "ir/nodes.h"
#include "transforms/pass.h"

namespace weft {

struct ConvolutionSize {
  Expr images;
  // Of the result.
  Expr height;
  Expr width;
  Expr inputs;
  Expr outputs;
};

// The side of the square of results that one transformed tile gives: 2 or 4, or
// 0 if the direct sum is cheaper. It is for `f32`, and for constant weights.
int ChooseWinogradTile(const ConvolutionSize& size, const PassContext& context);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_WINOGRAD_SIZE_H_
