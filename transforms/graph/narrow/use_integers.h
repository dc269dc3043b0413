// Turns a product of dequantised tensors into one of integers:
//
//   conv(dequantize(x, sx, zx), dequantize(w, sw, zw))
//   =>
//   cast(conv_integer(x, w, zx, zw), to = f32) * (sx * sw)
//
// To reach such products, and to keep tensors narrow, it moves `dequantize`
// past the ops that only pick elements, and cancels it against `quantize`. It
// also gives integer products the signs that the target's instructions take.

#ifndef WEFT_TRANSFORMS_GRAPH_NARROW_USE_INTEGERS_H_
#define WEFT_TRANSFORMS_GRAPH_NARROW_USE_INTEGERS_H_

#include "absl/status/statusor.h"
#include "ir/nodes.h"
#include "transforms/pass.h"

namespace weft {

absl::StatusOr<Function> UseIntegers(Function function,
                                     const PassContext& context);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_NARROW_USE_INTEGERS_H_
