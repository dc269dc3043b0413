// Collects the sums and products in the shapes that ops are given:
//
//   reshape(x, [n * 1 + 0, m + m - m])  =>  reshape(x, [n, m])
//
// The shapes of a kernel's buffers are rewritten by the driver itself.

#ifndef WEFT_TRANSFORMS_SIMPLIFY_SHAPES_H_
#define WEFT_TRANSFORMS_SIMPLIFY_SHAPES_H_

#include "transforms/rewrite/pattern.h"

namespace weft {

Patterns ShapePatterns();

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SIMPLIFY_SHAPES_H_
