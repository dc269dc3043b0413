// Gives each user of a mask that follows from positions a copy of its own:
//
//   let mask = iota([n]) <= rows
//   let y = where(mask, x, -inf)
//   let z = where(mask, y, 0.0)
//   =>
//   let y = where(iota([n]) <= rows, x, -inf)
//   let z = where(iota([n]) <= rows, y, 0.0)
//
// Such a mask takes n * n elements to hold, and next to no work to compute.

#ifndef WEFT_TRANSFORMS_FUSE_REMATERIALIZE_H_
#define WEFT_TRANSFORMS_FUSE_REMATERIALIZE_H_

#include "absl/container/flat_hash_set.h"
#include "ir/nodes.h"

namespace weft {

// `function` is in A-normal form. Gives the variables of the copies, each of
// which has one use, and is to be fused into it. It leaves the values in
// `taken`.
absl::flat_hash_set<Expr> RematerializeMasks(
    Function& function, const absl::flat_hash_set<Expr>& taken);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_FUSE_REMATERIALIZE_H_
