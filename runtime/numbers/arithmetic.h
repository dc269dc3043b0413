// What each scalar operator means. The interpreter, constant folding and the
// host program all compute with these functions, so they cannot disagree.

#ifndef WEFT_RUNTIME_NUMBERS_ARITHMETIC_H_
#define WEFT_RUNTIME_NUMBERS_ARITHMETIC_H_

#include "runtime/dtype.h"
#include "runtime/numbers/operators.h"
#include "runtime/scalar.h"

namespace weft {

// Whether the operator is defined on the dtype. The others require that it is.
bool Accepts(UnaryOp op, DType dtype);
bool Accepts(BinaryOp op, DType dtype);

// Integers wrap, `index` too.
Scalar ApplyUnary(UnaryOp op, DType dtype, Scalar value);
Scalar ApplyBinary(BinaryOp op, DType dtype, Scalar a, Scalar b);
bool ApplyCompare(CompareOp op, DType dtype, Scalar a, Scalar b);
// A 64-bit integer goes to f16 or bf16 by way of f64.
Scalar ApplyCast(DType from, DType to, Scalar value);

// Whether the exact result does not fit in `index`.
bool OverflowsIndex(BinaryOp op, int64_t a, int64_t b);

}  // namespace weft

#endif  // WEFT_RUNTIME_NUMBERS_ARITHMETIC_H_
