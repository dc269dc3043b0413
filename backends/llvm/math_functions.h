// Float functions as straight-line code, the same for scalars and vectors.
// docs/semantics.md states their errors.

#ifndef WEFT_BACKENDS_LLVM_MATH_FUNCTIONS_H_
#define WEFT_BACKENDS_LLVM_MATH_FUNCTIONS_H_

#include "backends/llvm/rare_lanes.h"
#include "llvm/IR/IRBuilder.h"
#include "runtime/numbers/operators.h"

namespace weft::llvm_backend {

// `x` holds `float`s. What has no approximation is left to `exactly`.
llvm::Value* Approximate(llvm::IRBuilderBase& b, UnaryOp op, llvm::Value* x,
                         EmitExactly exactly);

}  // namespace weft::llvm_backend

#endif  // WEFT_BACKENDS_LLVM_MATH_FUNCTIONS_H_
