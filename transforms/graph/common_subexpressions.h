// Computes each pure value once, where its first computation is still in scope:
//
//   let a = exp(x)  =>  let a = exp(x)
//   let b = exp(x)      return a + a
//   return a + b

#ifndef WEFT_TRANSFORMS_GRAPH_COMMON_SUBEXPRESSIONS_H_
#define WEFT_TRANSFORMS_GRAPH_COMMON_SUBEXPRESSIONS_H_

#include "absl/status/statusor.h"
#include "ir/nodes.h"

namespace weft {

// In a func that is every call but impure ones and those that make
// destinations. In a kernel it is arithmetic, and loads from buffers that
// nothing changes.
absl::StatusOr<Function> EliminateCommonSubexpressions(Function function);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_COMMON_SUBEXPRESSIONS_H_
