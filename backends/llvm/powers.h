// `pow` and `fmod` of floats, as straight-line code in double precision.

#ifndef WEFT_BACKENDS_LLVM_POWERS_H_
#define WEFT_BACKENDS_LLVM_POWERS_H_

#include "backends/llvm/rare_lanes.h"

namespace weft::llvm_backend {

// It is within one unit in the last place, and exact where the power is a
// float.
Approximation ApproximatePow(llvm::IRBuilderBase& b, Operands operands);
// It is exact.
Approximation ApproximateFmod(llvm::IRBuilderBase& b, Operands operands);

}  // namespace weft::llvm_backend

#endif  // WEFT_BACKENDS_LLVM_POWERS_H_
