// Lays the weights of a product out in panels of 32 results, so that a
// work-group reads them in one stream. They keep the type that they are stored
// in, and are decoded where they are used:
//
//   f32(codes[j, k]) * scales[j, floordiv(k, 32)]
//   =>
//   f32(codes_1[floordiv(j, 32), k, floormod(j, 32)]) *
//       scales_1[floordiv(j, 32), floordiv(k, 32), floormod(j, 32)]

#ifndef WEFT_TRANSFORMS_SCHEDULE_GPU_PANELS_H_
#define WEFT_TRANSFORMS_SCHEDULE_GPU_PANELS_H_

#include "analysis/loops/reduction_nest.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

struct Panels {
  // Allocates and fills them, in the form that `split-constant-stages` takes.
  Stmt packing;
  // The body of the nest, reading them.
  Stmt body;
};

// `nest` must be a contraction.
Panels PackWeights(const ReductionNest& nest, Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_GPU_PANELS_H_
