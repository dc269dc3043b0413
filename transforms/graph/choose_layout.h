// Runs convolutions with the channels innermost, where they fill vectors, and
// carries that layout through the ops that follow. Zero padding becomes an op
// of its own, so that a direct convolution's loops test nothing.

#ifndef WEFT_TRANSFORMS_GRAPH_CHOOSE_LAYOUT_H_
#define WEFT_TRANSFORMS_GRAPH_CHOOSE_LAYOUT_H_

#include "absl/status/status.h"
#include "ir/module.h"
#include "transforms/pass.h"

namespace weft {

absl::Status ChooseLayout(Module& module, const PassContext& context);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_CHOOSE_LAYOUT_H_
