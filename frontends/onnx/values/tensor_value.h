// A tensor of any of ONNX's element types.

#ifndef WEFT_FRONTENDS_ONNX_VALUES_TENSOR_VALUE_H_
#define WEFT_FRONTENDS_ONNX_VALUES_TENSOR_VALUE_H_

#include <string>
#include <vector>

#include "frontends/onnx/file/stored_tensor.h"
#include "frontends/onnx/language.h"

namespace weft::onnx_import {

struct TensorValue {
  TensorValue() = default;
  TensorValue(const Array& plain)  // NOLINT(google-explicit-constructor)
      : array(plain), type(plain ? ElementTypeOf(plain.dtype()) : nullptr) {}
  TensorValue(const Array& array, const ElementType* type,
              const Array& strings = {})
      : array(array), type(type), strings(strings) {}

  static TensorValue Of(const StoredTensor& stored);
  // A constant list.
  static TensorValue Of(const std::vector<std::string>& strings);
  static TensorValue Of(const Ints& numbers);

  // To and from the tensor as which it enters or leaves a model.
  static TensorValue FromPort(const Array& port, const ElementType* type);
  Array ToPort() const;

  // Elements of the same type, which `moved` holds as `array` does.
  TensorValue With(const Array& moved) const { return {moved, type, strings}; }

  // Each element as `ElementType::Form` says. A string is the number of a row
  // of `strings`, so an op that only moves elements needs nothing more.
  Array array;
  const ElementType* type = nullptr;
  Array strings;  // Each row holds the bytes of one, and then zeros.
};

// Makes values of one type use one table of strings.
void ShareStrings(std::vector<TensorValue>& values);

// A constant list of `dtype`.
Array ConstantList(DType dtype, const std::vector<double>& numbers);
Array ConstantList(DType dtype, const Ints& numbers);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_VALUES_TENSOR_VALUE_H_
