// Folds a constant scale for each channel into the weights of the convolution
// before it, and merges constant biases. That is what a batch norm decomposes
// into. It rounds differently, so strict floats turn it off.

#ifndef WEFT_TRANSFORMS_GRAPH_FOLD_SCALES_H_
#define WEFT_TRANSFORMS_GRAPH_FOLD_SCALES_H_

#include "absl/status/statusor.h"
#include "ir/nodes.h"
#include "transforms/pass.h"

namespace weft {

absl::StatusOr<Function> FoldScales(Function function,
                                    const PassContext& context);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_FOLD_SCALES_H_
