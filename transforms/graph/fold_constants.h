// Evaluates, at compile time, the ops and generated kernels whose operands are
// constants. Small ones are interpreted; the rest are compiled together and run
// once:
//
//   matmul(x, transpose(const f32[1, 2] [[1, 2]]))
//   =>
//   matmul(x, const f32[2, 1] [[1], [2]])

#ifndef WEFT_TRANSFORMS_GRAPH_FOLD_CONSTANTS_H_
#define WEFT_TRANSFORMS_GRAPH_FOLD_CONSTANTS_H_

#include "absl/status/status.h"
#include "ir/module.h"
#include "transforms/pass.h"

namespace weft {

// A result far larger than its operands is not folded, nor is one that fails,
// nor one that widens weights: see stored_sizes.h.
absl::Status FoldConstants(Module& module, const PassContext& context);
// Folds only what needs no compiling.
absl::Status FoldSmallConstants(Module& module, PassContext context);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_FOLD_CONSTANTS_H_
