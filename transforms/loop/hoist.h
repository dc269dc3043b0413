// Computes before a loop what is the same in all its iterations:
//
//   for i { y[i] = x[i] * (a + b) }  =>  let t = a + b
//                                        for i { y[i] = x[i] * t }

#ifndef WEFT_TRANSFORMS_LOOP_HOIST_H_
#define WEFT_TRANSFORMS_LOOP_HOIST_H_

#include "transforms/loop/primitives/site.h"

namespace weft {

// What may fail is moved only if every iteration evaluates it, and is then
// evaluated only if there is an iteration.
Stmt HoistInvariants(const Stmt& body, Site& site);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_HOIST_H_
