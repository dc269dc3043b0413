// Scales and zero points, as the quantised ops and products take them.

#ifndef WEFT_OPS_QUANTIZED_ZERO_POINTS_H_
#define WEFT_OPS_QUANTIZED_ZERO_POINTS_H_

#include <cstdint>

#include "ops/array.h"
#include "ops/formula/errors.h"

namespace weft::formula {

// `x - zero` as `i32`. `zero` may be null.
inline Array Centered(const Array& x, const Array& zero) {
  if (!IsInteger(x.dtype()))
    Fail("expected integers, but got ", DTypeName(x.dtype()));
  return zero ? x.Cast(DType::kI32) - zero.Cast(DType::kI32)
              : x.Cast(DType::kI32);
}

// Makes one value, or one for each position of an axis, ready to broadcast.
inline Array PerAxis(const Array& values, int64_t axis, int64_t rank) {
  if (!values || values.rank() != 1) return values;
  return AsInt(values.size()) == 1 ? values.Reshape({})
                                   : values.Along(axis, rank);
}

}  // namespace weft::formula

#endif  // WEFT_OPS_QUANTIZED_ZERO_POINTS_H_
