// Replaces the ops of ir/kernel_ops.h by loads and stores:
//
//   a transfer of 8 lanes from x[i..], padded with 0
//   =>
//   let inside = ramp(i, 1, 8) < broadcast(n, 8)
//   select(inside, x[ramp(i, 1, 8) where inside], broadcast(0, 8))

#ifndef WEFT_TRANSFORMS_LOWER_LOWER_KERNEL_OPS_H_
#define WEFT_TRANSFORMS_LOWER_LOWER_KERNEL_OPS_H_

#include "ir/nodes.h"

namespace weft {

// A transfer becomes a plain access where it is proved in range, a masked one
// otherwise, and a gather or a scatter if its lanes are not consecutive.
Function LowerVectorTransfers(Function kernel);

// A copy is made where it starts, and fast memory becomes plain memory. That is
// packing, as the CPU needs it.
Function LowerDma(Function kernel);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOWER_LOWER_KERNEL_OPS_H_
