// Copies the regions that a nest uses into fast memory, and back if it writes
// them:
//
//   for i, j { y[i] += a[i, j] }  =>  for i {
//                                       alloc near: f32[1, m]
//                                       copy a[i, ..] to near, and wait
//                                       for j { y[i] += near[0, j] }
//                                     }

#ifndef WEFT_TRANSFORMS_LOOP_GENERATE_DMA_H_
#define WEFT_TRANSFORMS_LOOP_GENERATE_DMA_H_

#include "absl/status/statusor.h"
#include "transforms/loop/primitives/site.h"

namespace weft {

// `generate-dma(capacity=BYTES)` copies at the outermost level whose regions
// fit, and splits an innermost loop if none does. With `double_buffer=1`, what
// the next iteration reads is fetched during this one.
absl::StatusOr<Stmt> GenerateDma(const Stmt& body, Site& site,
                                 const PassOptions& options);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_GENERATE_DMA_H_
