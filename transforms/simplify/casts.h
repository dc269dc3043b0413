// Patterns for casts that change nothing.

#ifndef WEFT_TRANSFORMS_SIMPLIFY_CASTS_H_
#define WEFT_TRANSFORMS_SIMPLIFY_CASTS_H_

#include "transforms/rewrite/pattern.h"

namespace weft {

Patterns CastPatterns();

// Whether casting through `middle` gives what casting directly does, for every
// value of `from`.
bool CanSkipCast(DType from, DType middle, DType to);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SIMPLIFY_CASTS_H_
