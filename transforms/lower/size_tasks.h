// Keeps a parallel loop on one thread in the calls where it has too little work
// to repay waking the others:
//
//   for i in 0..n parallel { body }
//   =>
//   let grain = select(n * work of body < least, n, 1)
//   for first in 0..n step grain parallel {
//     for i in first..first + grain { body }
//   }

#ifndef WEFT_TRANSFORMS_LOWER_SIZE_TASKS_H_
#define WEFT_TRANSFORMS_LOWER_SIZE_TASKS_H_

#include "ir/nodes.h"

namespace weft {

// A kernel that a user wrote stays as it is.
Function SizeTasks(Function kernel);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOWER_SIZE_TASKS_H_
