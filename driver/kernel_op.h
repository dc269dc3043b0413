// An op that is written as a kernel, for `DefineOp`. See docs/own-ops.md.

#ifndef WEFT_DRIVER_KERNEL_OP_H_
#define WEFT_DRIVER_KERNEL_OP_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "ir/op.h"

namespace weft {

// `text` holds one kernel, which names the op. Its buffers are the operands,
// but for its last parameter, the result, which is `mut` and starts as zeros.
// Its scalars are the attributes, and `with(name = value)` gives defaults.
absl::StatusOr<OpDefinition> ByKernel(std::string_view text);

}  // namespace weft

#endif  // WEFT_DRIVER_KERNEL_OP_H_
