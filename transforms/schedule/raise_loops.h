// Finds in written loops the form that schedules take: a nest of `parallel`
// loops that stores one element, with a `reduce` for the loops that accumulate
// it:
//
//   for k, i, j { c[i, j] = c[i, j] + a[i, k] * b[k, j] }
//   =>
//   for i parallel, j parallel {
//     c[i, j] = reduce(k, init = c[i, j]) { a[i, k] * b[k, j] }
//   }

#ifndef WEFT_TRANSFORMS_SCHEDULE_RAISE_LOOPS_H_
#define WEFT_TRANSFORMS_SCHEDULE_RAISE_LOOPS_H_

#include "ir/module.h"
#include "transforms/pass.h"

namespace weft {

// It distributes and interchanges loops to get there. Under strict floats, each
// element's terms keep their order.
// A scheduled kernel stays as it is.
void RaiseKernels(Module& module, const PassContext& context);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_RAISE_LOOPS_H_
