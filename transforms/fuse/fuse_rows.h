// Merges generated kernels that work row by row, such as the steps of a
// softmax, of a layer norm or of attention. The merged kernel takes a block of
// rows through all of them, so what lies between them stays in the cache:
//
//   let m = @row_max(x)
//   let e = @sub_exp(x, m)
//   =>
//   for block parallel {
//     alloc m: f32[rows, 1]
//     for i in block { m[i, 0] = max(x[i, ..]) }
//     for i in block, j { e[i, j] = exp(x[i, j] - m[i, 0]) }
//   }

#ifndef WEFT_TRANSFORMS_FUSE_FUSE_ROWS_H_
#define WEFT_TRANSFORMS_FUSE_FUSE_ROWS_H_

#include "ir/module.h"

namespace weft {

// With `whole`, each stage of a merged kernel is computed whole before the
// next, and it is left to the schedule to take rows through them together.
void FuseRows(Module& module, bool whole = false);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_FUSE_FUSE_ROWS_H_
