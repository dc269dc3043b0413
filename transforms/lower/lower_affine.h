// Replaces calls of affine maps and integer sets by their arithmetic:
//
//   map @row(i, j) = i * 8 + j  =>  y[i * 8 + j] = 0
//   y[@row(i, j)] = 0

#ifndef WEFT_TRANSFORMS_LOWER_LOWER_AFFINE_H_
#define WEFT_TRANSFORMS_LOWER_LOWER_AFFINE_H_

#include "ir/module.h"

namespace weft {

Function ExpandAffineMaps(Function function, const Module& module);

// For every kernel. The maps go, unless a func calls them.
void LowerAffine(Module& module);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOWER_LOWER_AFFINE_H_
