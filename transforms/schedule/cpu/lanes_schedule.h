// Vectorises the innermost of some independent loops, and shares the others
// among the threads:
//
//   for i, j in 0..20 { f(i, j) }
//   =>
//   for i parallel {
//     for jo in 0..2 { f(i, ramp(jo * 8, 1, 8)) }
//     f(i, ramp(16, 1, 4))
//   }

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_LANES_SCHEDULE_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_LANES_SCHEDULE_H_

#include "transforms/loop/primitives/loop_nest.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// The functions that the back end expands into polynomials, unless floats are
// strict.
bool IsPolynomial(const Unary& unary);
bool HasPolynomial(const Stmt& body, const Scheduler& scheduler);

// The innermost loop of `nest`, as whole vectors and then the rest, marked for
// `VectorizeMarked`. A rest of known length has a constant mask, or none.
Stmt MarkedRun(const LoopNest& nest, const Scheduler& scheduler);

// Whether the threads must share the innermost loop too.
bool HasLongRun(const LoopNest& nest, const Scheduler& scheduler);

// The body may store several elements.
Stmt ScheduleLanes(LoopNest nest, Scheduler& scheduler);

// For nests that differ only in their innermost loops, none of which is long.
// They run in turn under one copy of the outer loops.
Stmt ScheduleLanesTogether(List<LoopNest> nests, Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_LANES_SCHEDULE_H_
