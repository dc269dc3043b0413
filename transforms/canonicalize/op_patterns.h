// Patterns for tensor ops that change nothing, or that undo each other. All are
// exact.

#ifndef WEFT_TRANSFORMS_CANONICALIZE_OP_PATTERNS_H_
#define WEFT_TRANSFORMS_CANONICALIZE_OP_PATTERNS_H_

#include "transforms/rewrite/pattern.h"

namespace weft {

Patterns OpPatterns();

}  // namespace weft

#endif  // WEFT_TRANSFORMS_CANONICALIZE_OP_PATTERNS_H_
