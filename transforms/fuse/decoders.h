// Gives each user of a decoded tensor its own copy of the ops that decode it:
//
//   let w = cast($codes, to = f32) * $scales
//   return (matmul(a, w), matmul(b, w))
//   =>
//   return (matmul(a, cast($codes, to = f32) * $scales),
//           matmul(b, cast($codes, to = f32) * $scales))
//
// Then only the narrow tensor is ever in memory.

#ifndef WEFT_TRANSFORMS_FUSE_DECODERS_H_
#define WEFT_TRANSFORMS_FUSE_DECODERS_H_

#include "absl/container/flat_hash_set.h"
#include "ir/nodes.h"

namespace weft {

// `function` is in A-normal form. Gives the variables of the copies that decode
// weights, each of which has one use and must be fused into it. Those that
// decode activations are left to the usual rules.
absl::flat_hash_set<Expr> CopyDecoders(Function& function);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_FUSE_DECODERS_H_
