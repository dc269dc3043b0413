// Rebuilds the ops that an exporter took apart, so that passes can match them:
//
//   let s = matmul(q, transpose(k, order = [0, 1, 3, 2])) * 0.125
//   let y = matmul(softmax(s + mask), v)
//   =>
//   let y = attention(q, k, v, mask, scale = 0.125, zero_masked_rows = false)
//
// Each new call rounds exactly as its parts did. So chains of 16-bit floats,
// which round after every op, are left alone.

#ifndef WEFT_TRANSFORMS_GRAPH_RECOGNIZE_RECOGNIZE_OPS_H_
#define WEFT_TRANSFORMS_GRAPH_RECOGNIZE_RECOGNIZE_OPS_H_

#include "absl/status/statusor.h"
#include "ir/nodes.h"
#include "transforms/pass.h"

namespace weft {

absl::StatusOr<Function> RecognizeOps(Function function,
                                      const PassContext& context);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_RECOGNIZE_RECOGNIZE_OPS_H_
