// The GPU schedule of a sum of products, such as a matrix product or a
// convolution. A work-group computes a block of the result. It stages blocks of
// both factors in local memory, and each work-item keeps a tile in registers:
//
//   for i, j { c[i, j] = reduce(k) { a[i, k] * b[k, j] } }
//   =>
//   for block group_x {
//     for k_block {
//       for item item_x { stage a part of the blocks of a and b }
//       for item item_x { for k { tile += rows[k, ..] * columns[k, ..] } }
//     }
//     for item item_x { store the tile }
//   }

#ifndef WEFT_TRANSFORMS_SCHEDULE_GPU_GRID_PRODUCT_H_
#define WEFT_TRANSFORMS_SCHEDULE_GPU_GRID_PRODUCT_H_

#include <cstdint>

#include "analysis/loops/reduction_nest.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// Four floats are the widest access of most GPUs.
inline constexpr int64_t kGridLanes = 4;

// What a work-group may use. The defaults fit any GPU.
struct GridLimits {
  int64_t items = 256;
  int64_t local_bytes = int64_t{16} << 10;
};

// Null if `nest` is no such sum, or is too small to fill a block.
Stmt TileProduct(const ReductionNest& nest, const GridLimits& limits,
                 Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_GPU_GRID_PRODUCT_H_
