// Float functions as straight-line code, the same for scalars and vectors.
// docs/semantics.md states their errors.

#ifndef WEFT_BACKENDS_LLVM_MATH_FUNCTIONS_H_
#define WEFT_BACKENDS_LLVM_MATH_FUNCTIONS_H_

#include "llvm/IR/IRBuilder.h"
#include "runtime/operators.h"

namespace weft::llvm_backend {

// `x` holds `float`s. Null if `op` has no such form.
llvm::Value* Approximate(llvm::IRBuilderBase& b, UnaryOp op, llvm::Value* x);

}  // namespace weft::llvm_backend

#endif  // WEFT_BACKENDS_LLVM_MATH_FUNCTIONS_H_
