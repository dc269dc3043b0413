// Replaces calls of the module's functions by their bodies:
//
//   func @twice(x) { return x + x }  =>  let y = a + a
//   let y = @twice(a)

#ifndef WEFT_TRANSFORMS_GRAPH_INLINE_CALLS_H_
#define WEFT_TRANSFORMS_GRAPH_INLINE_CALLS_H_

#include "absl/status/status.h"
#include "ir/module.h"
#include "transforms/pass.h"

namespace weft {

// It takes a callee of the caller's own level that returns only at its end, and
// whose parameters the arguments are sure to fit. It leaves recursive and
// generated functions, and those with the attribute `inline = false`.
absl::Status InlineCalls(Module& module, const PassContext& context);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_INLINE_CALLS_H_
