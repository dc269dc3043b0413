// Lowers windows on tensors to plain storage:
//
//   realize t over 5..9 { t[i] = 0 }  =>  alloc t: f32[4]
//                                         t[i - 5] = 0

#ifndef WEFT_TRANSFORMS_LOWER_FLATTEN_STORAGE_H_
#define WEFT_TRANSFORMS_LOWER_FLATTEN_STORAGE_H_

#include "ir/nodes.h"

namespace weft {

// Turns each `Realize` into an `Alloc` whose subscripts start at zero, and
// drops the `produce` and `consume` annotations.
Function FlattenStorage(Function kernel);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOWER_FLATTEN_STORAGE_H_
