// A subscript that is clamped or reflected at an edge needs a gather, but only
// there:
//
//   y[ramp(i)] = x[min(ramp(i), n - 1)]
//   =>
//   if i + 7 <= n - 1 { y[ramp(i)] = x[ramp(i)] } else { as before }

#ifndef WEFT_TRANSFORMS_LOOP_PRIMITIVES_FAST_PATH_H_
#define WEFT_TRANSFORMS_LOOP_PRIMITIVES_FAST_PATH_H_

#include "ir/nodes.h"

namespace weft {

Stmt WithFastPathInside(Store store);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_PRIMITIVES_FAST_PATH_H_
