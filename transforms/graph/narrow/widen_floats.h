// Computes chains of ops on 16-bit floats in `f32`, and rounds where a value
// leaves the chain:
//
//   let y = exp(x) + x   // f16   =>   let wide = cast(x, to = f32)
//                                      let y = cast(exp(wide) + wide, to = f16)
//
// A tensor that is only moved about, such as a table or a cache, stays narrow.
// Under strict floats this does nothing.

#ifndef WEFT_TRANSFORMS_GRAPH_NARROW_WIDEN_FLOATS_H_
#define WEFT_TRANSFORMS_GRAPH_NARROW_WIDEN_FLOATS_H_

#include "absl/status/status.h"
#include "ir/module.h"
#include "transforms/pass.h"

namespace weft {

absl::Status WidenFloats(Module& module, const PassContext& context);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_NARROW_WIDEN_FLOATS_H_
