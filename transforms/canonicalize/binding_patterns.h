// Patterns for bindings that only pass a value on.

#ifndef WEFT_TRANSFORMS_CANONICALIZE_BINDING_PATTERNS_H_
#define WEFT_TRANSFORMS_CANONICALIZE_BINDING_PATTERNS_H_

#include "transforms/rewrite/pattern.h"

namespace weft {

Patterns BindingPatterns();

}  // namespace weft

#endif  // WEFT_TRANSFORMS_CANONICALIZE_BINDING_PATTERNS_H_
