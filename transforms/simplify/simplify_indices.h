// The clean-up after a schedule. It multiplies subscripts out, even where that
// is longer, so that split and fused loop variables collapse again and constant
// offsets show. It drops the tests on them that are decided:
//
//   x[floordiv(i, 8) * 8 + floormod(i, 8)]  =>  x[i]

#ifndef WEFT_TRANSFORMS_SIMPLIFY_SIMPLIFY_INDICES_H_
#define WEFT_TRANSFORMS_SIMPLIFY_SIMPLIFY_INDICES_H_

#include "analysis/facts.h"
#include "ir/nodes.h"

namespace weft {

// Arithmetic on data is left as written, since it may wrap.
Stmt SimplifyIndices(Stmt root, Facts& facts);
Function SimplifyKernelIndices(Function kernel);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SIMPLIFY_SIMPLIFY_INDICES_H_
