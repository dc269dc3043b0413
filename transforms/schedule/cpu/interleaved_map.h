// The schedule for a map whose last loop is too short for a vector, such as one
// over the colours of a pixel or the halves of a channel shuffle:
//
//   for p, c in 0..3 { y[p, c] = x[c, p] }
//   =>
//   for p step 8 {
//     y[p..p + 8, ..] = interleave(x[0, p..], x[1, p..], x[2, p..])
//   }

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_INTERLEAVED_MAP_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_INTERLEAVED_MAP_H_

#include "transforms/loop/primitives/loop_nest.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// Computes a vector along the loop before it for each of the last loop's
// iterations, and stores them interleaved. Null if that does not apply.
Stmt ScheduleInterleavedMap(const LoopNest& nest, Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_INTERLEAVED_MAP_H_
