// Gathers ops that can share one loop nest into private funcs, marked `fused`:
//
//   let p = matmul(x, w)
//   let q = add(p, b)        =>    let y = @fused_matmul_add_relu(x, w, b)
//   let y = relu(q)
//
// A group is a reduction with the elementwise ops after it, or a chain of
// elementwise and injective ops. No element is computed twice, but for those of
// the masks that rematerialize.h describes.

#ifndef WEFT_TRANSFORMS_FUSE_FUSE_OPS_H_
#define WEFT_TRANSFORMS_FUSE_FUSE_OPS_H_

#include "absl/status/status.h"
#include "ir/module.h"

namespace weft {

absl::Status FuseOps(Module& module);

bool IsFused(const Function& function);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_FUSE_FUSE_OPS_H_
