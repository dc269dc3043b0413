// The cheap, local clean-ups of all three levels. Unlike `simplify`, these use
// nothing that loops and branches guarantee:
//
//   let y = x           =>  out[i] = x
//   out[i] = y * 1 + 0

#ifndef WEFT_TRANSFORMS_CANONICALIZE_CANONICALIZE_H_
#define WEFT_TRANSFORMS_CANONICALIZE_CANONICALIZE_H_

#include "absl/status/statusor.h"
#include "ir/nodes.h"
#include "transforms/pass.h"

namespace weft {

absl::StatusOr<Function> Canonicalize(Function function,
                                      const PassContext& context);

// Only those of bindings: variables that rename others, items of known tuples,
// casts that cannot fail, and outputs that nothing outside their block uses.
absl::StatusOr<Function> CanonicalizeBindings(Function function,
                                              const PassContext& context);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_CANONICALIZE_CANONICALIZE_H_
