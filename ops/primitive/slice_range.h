// Which positions of one axis a slice picks.

#ifndef WEFT_OPS_PRIMITIVE_SLICE_RANGE_H_
#define WEFT_OPS_PRIMITIVE_SLICE_RANGE_H_

#include <cstdint>

#include "ir/nodes.h"

namespace weft {

// The positions first, first + step, ...
struct SliceRange {
  Expr first;
  int64_t step;
  Expr count;
};

// A negative bound counts from the end, and both are clamped to the axis, as in
// ONNX. `step` is not 0.
SliceRange ResolveSlice(const Expr& extent, int64_t start, int64_t end,
                        int64_t step);

}  // namespace weft

#endif  // WEFT_OPS_PRIMITIVE_SLICE_RANGE_H_
