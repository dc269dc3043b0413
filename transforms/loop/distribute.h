// Splits a loop over several statements into a loop for each:
//
//   for i { a[i] = 0; b[i] = 1 }  =>  for i { a[i] = 0 }
//                                     for i { b[i] = 1 }

#ifndef WEFT_TRANSFORMS_LOOP_DISTRIBUTE_H_
#define WEFT_TRANSFORMS_LOOP_DISTRIBUTE_H_

#include "transforms/loop/primitives/site.h"

namespace weft {

// As many loops as the dependences allow, with the statements in their order.
// Null if that is one.
Stmt Distribute(const For& loop, Site& site);

// For every loop, innermost first.
Stmt DistributeLoops(const Stmt& body, Site& site);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_DISTRIBUTE_H_
