// Finding values in constant tables.

#ifndef WEFT_FRONTENDS_ONNX_VALUES_LOOK_UP_H_
#define WEFT_FRONTENDS_ONNX_VALUES_LOOK_UP_H_

#include "frontends/onnx/values/tensor_value.h"

namespace weft::onnx_import {

// How many entries of a sorted, constant list are less than each element of
// `x`, as `i32`. None is less than NaN.
Array CountBelow(const Array& sorted, const Array& x);

// For each element of `x`, the position of the first of the constant `keys`
// that equals it, or else the number of keys. NaN equals NaN.
Array PositionAmong(const TensorValue& keys, const TensorValue& x);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_VALUES_LOOK_UP_H_
