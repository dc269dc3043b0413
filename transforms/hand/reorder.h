// Puts nested loops in another order, by swapping neighbours. The nest need not
// be perfect: a loop that moves inwards is distributed over its body, and the
// buffers that it passes get a dimension for it.
//
//   for j {                             alloc acc: f32[16]
//     alloc acc: f32[]; acc[] = 0       for j { acc[j] = 0 }
//     for k { acc[] += x[k, j] }   =>   for k { for j { acc[j] += x[k, j] } }
//     y[j] = acc[]                      for j { y[j] = acc[j] }
//   }

#ifndef WEFT_TRANSFORMS_HAND_REORDER_H_
#define WEFT_TRANSFORMS_HAND_REORDER_H_

#include <string>

#include "transforms/hand/draft.h"

namespace weft::hand {

// `order` is outermost first. A loop that lies between two of them stays just
// outside the named one that it encloses.
absl::Status Reorder(Draft& draft, List<std::string> order);

}  // namespace weft::hand

#endif  // WEFT_TRANSFORMS_HAND_REORDER_H_
