// Patterns for loops that run at most once, and for general loops that count.

#ifndef WEFT_TRANSFORMS_SIMPLIFY_LOOPS_H_
#define WEFT_TRANSFORMS_SIMPLIFY_LOOPS_H_

#include "transforms/rewrite/pattern.h"

namespace weft {

Patterns LoopPatterns();

// A loop that runs exactly once as its body, or else null. Binding the
// variable, where substituting would copy the body, keeps a pass linear.
Stmt PromoteSingleIteration(const For& loop, Rewriter& rewriter);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SIMPLIFY_LOOPS_H_
