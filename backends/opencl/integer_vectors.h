// Weft's operators on native vectors of sized integers. Written lane by lane,
// a product of 8-bit matrices takes a CPU's driver very long to build.

#ifndef WEFT_BACKENDS_OPENCL_INTEGER_VECTORS_H_
#define WEFT_BACKENDS_OPENCL_INTEGER_VECTORS_H_

#include "backends/opencl/source.h"
#include "runtime/numbers/operators.h"

namespace weft::opencl {

// The lanes of an `index` stay apart, since each may fit an `int`.
inline bool HasNativeVectors(DType dtype) {
  return IsFloat(dtype) ? BitWidth(dtype) > 16
                        : dtype != DType::kBool && dtype != DType::kIndex;
}

// `op` is no division.
Text IntegerVectorText(Source& source, BinaryOp op, DType dtype, int width,
                       const Text& x, const Text& y);
// `to` is a sized integer or `f32`.
Text IntegerVectorCast(Source& source, DType to, int width, const Text& x);

}  // namespace weft::opencl

#endif  // WEFT_BACKENDS_OPENCL_INTEGER_VECTORS_H_
