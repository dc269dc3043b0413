// Replaces each composite op by the ops that define it.

#ifndef WEFT_TRANSFORMS_GRAPH_DECOMPOSE_OPS_H_
#define WEFT_TRANSFORMS_GRAPH_DECOMPOSE_OPS_H_

#include "absl/status/status.h"
#include "ir/module.h"

namespace weft {

absl::Status DecomposeOps(Module& module);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_DECOMPOSE_OPS_H_
