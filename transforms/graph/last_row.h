// Computes one position of an axis alone, where no other is used. That spares a
// language model the logits of all but a prompt's last token.

#ifndef WEFT_TRANSFORMS_GRAPH_LAST_ROW_H_
#define WEFT_TRANSFORMS_GRAPH_LAST_ROW_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "ir/nodes.h"
#include "transforms/pass.h"

namespace weft {

// Cuts that output of an entry down to the last position of its second-last
// axis.
absl::StatusOr<Function> KeepLastRow(Function function,
                                     std::string_view output);

// Moves a slice of one position up past a product, and the elementwise ops
// between:
//
//   crop(matmul(x, w) + b, row n - 1)   =>   matmul(crop(x, row n - 1), w) + b
absl::StatusOr<Function> HoistSlices(Function function,
                                     const PassContext& context);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_LAST_ROW_H_
