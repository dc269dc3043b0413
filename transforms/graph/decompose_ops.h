// Replaces each composite op by its formula:
//
//   let y = rms_norm(x)    =>    let t = reduce_mean(x * x, axes = [1], ...)
//                                let y = x * reciprocal(sqrt(t + 1e-5))
//
// A concat of very many operands becomes a tree of smaller ones.

#ifndef WEFT_TRANSFORMS_GRAPH_DECOMPOSE_OPS_H_
#define WEFT_TRANSFORMS_GRAPH_DECOMPOSE_OPS_H_

#include "absl/status/status.h"
#include "ir/module.h"

namespace weft {

absl::Status DecomposeOps(Module& module);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_DECOMPOSE_OPS_H_
