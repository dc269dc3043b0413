// The steps that the products of quantised tensors share.

#ifndef WEFT_FRONTENDS_ONNX_OPS_INTEGER_PRODUCTS_H_
#define WEFT_FRONTENDS_ONNX_OPS_INTEGER_PRODUCTS_H_

#include "frontends/onnx/language.h"

namespace weft::onnx_import {

// Integers, and how they stand for numbers. A list has a scale or a zero point
// for each row of a first factor, or for each column of a second one.
struct Quantized {
  // As DynamicQuantizeLinear does it.
  static Quantized Dynamically(const Array& x);

  Array ZeroPoint() const {
    return zero ? zero : Array::Of(0.0, codes.dtype());
  }
  // Of a second factor.
  Quantized Columns(const Dim& first, const Dim& count) const;

  Array codes;
  Array scale = {};
  Array zero = {};  // Null for 0.
};

// The product of the codes less their zero points, as `i32`.
Array IntegerProduct(const Quantized& a, const Quantized& b);
// The product of the numbers, as `f32`.
Array ScaledProduct(const Quantized& a, const Quantized& b);
// `sum * scale`, as codes of the result.
Array Requantized(const Array& sum, const Array& scale,
                  const Array& result_scale, const Array& result_zero);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_OPS_INTEGER_PRODUCTS_H_
