// Recognises a 3x3 convolution with constant weights in a nest of loops.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_CONVOLUTION_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_CONVOLUTION_H_

#include <optional>
#include <vector>

#include "ir/nodes.h"
#include "transforms/loop/primitives/loop_nest.h"
#include "transforms/schedule/scheduler.h"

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
};

// The loops are independent, and the body's first statement binds the
// reduction.
std::optional<Convolution> MatchConvolution(const LoopNest& nest,
                                            Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_CONVOLUTION_H_
