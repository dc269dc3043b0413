// Winograd's method for a convolution of bytes. For squares of 2 by 2 results
// the transforms only add and subtract, so the sums are exact, with 16 products
// of `i16` in the place of 36. The weights stay bytes in memory:
//
//   for block of tiles, group of panels parallel {
//     transform the block's samples
//     for panel { transform its weights; multiply; transform back and store }
//   }

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_INTEGER_WINOGRAD_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_INTEGER_WINOGRAD_H_

#include "transforms/schedule/cpu/winograd/convolution.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

Stmt BuildIntegerWinograd(const Convolution& conv, Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_WINOGRAD_INTEGER_WINOGRAD_H_
