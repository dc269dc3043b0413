// Holds written loops to their promise of independence. A loop that is not
// proved to keep it runs in order, which is what every loop means:
//
//   for i in 0..n parallel { y[i] = x[i] }           stays
//   for i in 0..n parallel { y[0] = y[0] + x[i] }    becomes serial

#ifndef WEFT_TRANSFORMS_LOOP_CHECK_PARALLEL_H_
#define WEFT_TRANSFORMS_LOOP_CHECK_PARALLEL_H_

#include "ir/nodes.h"
#include "transforms/loop/primitives/legality.h"
#include "transforms/loop/primitives/site.h"

namespace weft {

// Why the iterations of `loop` are not proved independent, or nothing.
Obstacle AgainstPromise(const For& loop, Site& site);

// It covers vectorized loops, and those over work-groups and work-items, too.
Stmt CheckParallel(const Stmt& body, Site& site);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_CHECK_PARALLEL_H_
