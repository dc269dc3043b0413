// Patterns that put integer sums, and comparisons and extremes of `index`
// values, in the form of transforms/simplify/index_algebra.h, wherever that is
// no heavier and cannot overflow sooner.

#ifndef WEFT_TRANSFORMS_SIMPLIFY_SUBSCRIPTS_H_
#define WEFT_TRANSFORMS_SIMPLIFY_SUBSCRIPTS_H_

#include "transforms/rewrite/pattern.h"

namespace weft {

Patterns SubscriptPatterns();

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SIMPLIFY_SUBSCRIPTS_H_
