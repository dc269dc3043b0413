// Moves the packing of constant operands out of the kernels, into calls of
// their own that constant folding then evaluates:
//
//   let y = @matmul(x, $w)  =>  let packed = @pack($w)
//                               let y = @matmul_1(x, packed)

#ifndef WEFT_TRANSFORMS_LOWER_SPLIT_CONSTANT_STAGES_H_
#define WEFT_TRANSFORMS_LOWER_SPLIT_CONSTANT_STAGES_H_

#include "absl/status/status.h"
#include "ir/module.h"

namespace weft {

// A stage is the start of a private kernel: an allocation, then a scope that
// fills it from parameters that the attribute `constants` lists.
absl::Status SplitConstantStages(Module& module);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOWER_SPLIT_CONSTANT_STAGES_H_
