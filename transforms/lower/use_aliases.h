// Replaces a reshape, or a slice of whole rows, that no kernel has absorbed. It
// would only copy consecutive elements:
//
//   let y = reshape(x, [n * 4])   =>   let y = alias(x, 0, f32[n * 4])

#ifndef WEFT_TRANSFORMS_LOWER_USE_ALIASES_H_
#define WEFT_TRANSFORMS_LOWER_USE_ALIASES_H_

#include "absl/status/status.h"
#include "ir/module.h"

namespace weft {

absl::Status UseAliases(Module& module);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOWER_USE_ALIASES_H_
