// Rewrites that leave fewer transposes.

#ifndef WEFT_TRANSFORMS_CANONICALIZE_TRANSPOSE_PATTERNS_H_
#define WEFT_TRANSFORMS_CANONICALIZE_TRANSPOSE_PATTERNS_H_

#include "transforms/rewrite/pattern.h"

namespace weft {

Patterns TransposePatterns();

}  // namespace weft

#endif  // WEFT_TRANSFORMS_CANONICALIZE_TRANSPOSE_PATTERNS_H_
