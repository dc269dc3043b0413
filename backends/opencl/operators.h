// Weft's operators as OpenCL C, with Weft's meaning. Each text has exactly the
// C type of its dtype, so that overloads resolve. A 16-bit float is held in a
// `float`, and rounded after each operation. Where the device's own operation
// is missing or inexact, a routine of the library stands in for it.
//
// `width` is above 1 for a vector of `f32` or `f64`.

#ifndef WEFT_BACKENDS_OPENCL_OPERATORS_H_
#define WEFT_BACKENDS_OPENCL_OPERATORS_H_

#include "backends/opencl/source.h"
#include "runtime/numbers/operators.h"
#include "runtime/scalar.h"

namespace weft::opencl {

Text Literal(Source& source, DType dtype, Scalar value);

// Whether an operator on floats can be applied to whole vectors.
bool TakesVectors(const Source& source, UnaryOp op, DType dtype);
bool TakesVectors(const Source& source, BinaryOp op, DType dtype);

// What is proved of an operation on integers.
struct Proved {
  bool never_wraps = false;
  bool fits_int = false;
  // The dividend is not negative, and the divisor is positive.
  bool divides_plainly = false;
};

Text UnaryText(Source& source, UnaryOp op, DType dtype, const Text& x);
Text BinaryText(Source& source, BinaryOp op, DType dtype, Text x, Text y,
                int width = 1, Proved proved = {});
// The first is for integers only.
Text CompareText(CompareOp op, const Text& x, const Text& y);
Text CompareText(Source& source, CompareOp op, DType dtype, const Text& x,
                 const Text& y);
Text CastText(Source& source, DType from, DType to, const Text& x);

// Between a value and an element of `Source::StoredTypeOf`.
Text FromStored(Source& source, DType dtype, const Text& element);
Text ToStored(Source& source, DType dtype, const Text& value);

}  // namespace weft::opencl

#endif  // WEFT_BACKENDS_OPENCL_OPERATORS_H_
