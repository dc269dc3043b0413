// Patterns for control-flow graphs.

#ifndef WEFT_TRANSFORMS_CANONICALIZE_CFG_PATTERNS_H_
#define WEFT_TRANSFORMS_CANONICALIZE_CFG_PATTERNS_H_

#include "transforms/rewrite/pattern.h"

namespace weft {

Patterns CfgPatterns();

}  // namespace weft

#endif  // WEFT_TRANSFORMS_CANONICALIZE_CFG_PATTERNS_H_
