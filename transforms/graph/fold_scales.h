// Folds a constant scale for each channel into the weights of the convolution
// before it, as a batch norm leaves one:
//
//   conv(x, w) * s   =>   conv(x, w * s)
//
// It does so only where the values of `w` and `s` show that nothing but the
// rounding changes, and not at all under strict floats. Biases stay as they
// are, since adding one may be meant to round.
//
// It also spares an exported GELU its division:
//
//   erf(x / c)   =>   erf(x * reciprocal(c))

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
