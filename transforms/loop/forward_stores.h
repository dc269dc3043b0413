// Gives a load the value that was last stored to its element, and removes the
// stores and the buffers that nothing reads any more:
//
//   alloc t: f32[1]  =>  y[i] = x[i] * 2
//   t[0] = x[i] * 2
//   y[i] = t[0]

#ifndef WEFT_TRANSFORMS_LOOP_FORWARD_STORES_H_
#define WEFT_TRANSFORMS_LOOP_FORWARD_STORES_H_

#include "transforms/loop/primitives/site.h"

namespace weft {

Stmt ForwardStores(const Stmt& body, Site& site);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_FORWARD_STORES_H_
