// How accesses move through memory as a loop goes on.

#ifndef WEFT_TRANSFORMS_LOOP_PRIMITIVES_STRIDES_H_
#define WEFT_TRANSFORMS_LOOP_PRIMITIVES_STRIDES_H_

#include "ir/nodes.h"

namespace weft {

// Counts loads and stores. Those that stay put are in neither count.
struct Strides {
  int consecutive = 0;
  int scattered = 0;
};
// As `var` counts up by one.
Strides StridesAlong(const Node& code, const Var& var);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_PRIMITIVES_STRIDES_H_
