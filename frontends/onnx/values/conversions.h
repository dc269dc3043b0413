// Conversions to and from the element types of 8 bits or fewer that Weft holds
// in bytes.

#ifndef WEFT_FRONTENDS_ONNX_VALUES_CONVERSIONS_H_
#define WEFT_FRONTENDS_ONNX_VALUES_CONVERSIONS_H_

#include <string_view>

#include "frontends/onnx/values/tensor_value.h"

namespace weft::onnx_import {

// Small floats become `f32`, and small integers stay in their bytes.
Array NumbersIn(const TensorValue& x);

struct Rounding {
  // Whether a float that is too large becomes the greatest finite one.
  bool saturates = true;
  // For powers of two: "up", "down" or "nearest".
  std::string_view mode = "up";
};

// As ONNX's Cast does it.
TensorValue Converted(const TensorValue& x, const ElementType* to,
                      const Rounding& rounding = {});

// `codes` are `i8` or `u8`, and `to` a small integer type of the same sign.
TensorValue Saturated(const Array& codes, const ElementType* to);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_VALUES_CONVERSIONS_H_
