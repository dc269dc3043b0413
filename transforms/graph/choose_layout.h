// Runs convolutions with the channels innermost, where they fill vectors, and
// carries that layout through the ops that follow. Zero padding becomes an op
// of its own, so that a direct convolution's loops test nothing:
//
//   relu(conv(x, w, pads = [1, 1, 1, 1]))
//   =>
//   let padded = pad(transpose(x, order = [0, 2, 3, 1]), ...)
//   let y = relu(conv(padded, w, channels_last = true))
//   transpose(y, order = [0, 3, 1, 2])

#ifndef WEFT_TRANSFORMS_GRAPH_CHOOSE_LAYOUT_H_
#define WEFT_TRANSFORMS_GRAPH_CHOOSE_LAYOUT_H_

#include "absl/status/status.h"
#include "ir/module.h"
#include "transforms/pass.h"

namespace weft {

absl::Status ChooseLayout(Module& module, const PassContext& context);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_CHOOSE_LAYOUT_H_
