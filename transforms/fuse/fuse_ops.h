// Gathers ops that can share one loop nest into private funcs, marked `fused`:
// a reduction with the elementwise ops after it, or a chain of elementwise and
// injective ones. No element is ever computed twice.

#ifndef WEFT_TRANSFORMS_FUSE_FUSE_OPS_H_
#define WEFT_TRANSFORMS_FUSE_FUSE_OPS_H_

#include "absl/status/status.h"
#include "ir/module.h"

namespace weft {

absl::Status FuseOps(Module& module);

bool IsFused(const Function& function);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_FUSE_FUSE_OPS_H_
