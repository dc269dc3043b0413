// Finds the ops that only show a product its input in another shape, or
// cropped, scaled or masked, where that input is in memory anyway, as a
// parameter or a value with several uses is:
//
//   let flat = reshape(keys, [batch * 6, 1500, 64])
//   let turned = transpose(flat, order = [0, 2, 1])
//   let scores = matmul(query, turned)
//
// A product of few rows reads each element about once, so a copy would cost as
// much as the product does.

#ifndef WEFT_TRANSFORMS_FUSE_INPUT_VIEWS_H_
#define WEFT_TRANSFORMS_FUSE_INPUT_VIEWS_H_

#include "absl/container/flat_hash_set.h"
#include "ir/nodes.h"

namespace weft {

// `function` is in A-normal form. Each variable has one use, and is to be fused
// into it.
absl::flat_hash_set<Expr> FindInputViews(const Function& function);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_FUSE_INPUT_VIEWS_H_
