// Patterns for loops that run at most once, and for general loops that count.

#ifndef WEFT_TRANSFORMS_SIMPLIFY_LOOPS_H_
#define WEFT_TRANSFORMS_SIMPLIFY_LOOPS_H_

#include "transforms/rewrite/pattern.h"

namespace weft {

Patterns LoopPatterns();

// Of those, the one that replaces a loop that runs exactly once by its body.
Pattern SingleIterationPattern();

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SIMPLIFY_LOOPS_H_
