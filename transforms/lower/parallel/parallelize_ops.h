// Replaces the ops that are defined step by step, such as scans, sorts and
// scatters, by kernels that a GPU's work-items share. Where the number of
// launches depends on a size, a recursive func makes them:
//
//   let y = accumulate(x)  =>  let y = @scan(x)
//                              func @scan as self(x: f32[a, n, 1]) {
//                                let within = @scan_tiles(x, empty(...))
//                                if n <= 1792 { return within }
//                                let carries = self(the last of each tile)
//                                return @add_carries(within, carries, ...)
//                              }

#ifndef WEFT_TRANSFORMS_LOWER_PARALLEL_PARALLELIZE_OPS_H_
#define WEFT_TRANSFORMS_LOWER_PARALLEL_PARALLELIZE_OPS_H_

#include "absl/status/status.h"
#include "ir/module.h"
#include "transforms/pass.h"

namespace weft {

// `parallelize-ops(items=N, local=BYTES)` keeps within those limits of a group.
// Some of its loops store through a permutation. They are independent, but
// `check-parallel` cannot prove it, so that pass must come first.
absl::Status ParallelizeOps(Module& module, const PassContext& context,
                            const PassOptions& options);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOWER_PARALLEL_PARALLELIZE_OPS_H_
