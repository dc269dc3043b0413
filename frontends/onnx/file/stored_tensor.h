// A tensor as an ONNX file holds it.

#ifndef WEFT_FRONTENDS_ONNX_FILE_STORED_TENSOR_H_
#define WEFT_FRONTENDS_ONNX_FILE_STORED_TENSOR_H_

#include <cstdint>
#include <vector>

#include "frontends/onnx/file/element_types.h"
#include "runtime/tensor.h"

namespace weft::onnx_import {

struct StoredTensor {
  static StoredTensor Plain(const Tensor& tensor) {
    return {tensor,
            ElementTypeOf(tensor.dtype()),
            {tensor.shape().begin(), tensor.shape().end()}};
  }

  // For a packed type it is a list of bytes, and for strings see
  // runtime/strings.h. Otherwise it has the shape.
  Tensor data;
  const ElementType* type;
  std::vector<int64_t> shape;
};

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_FILE_STORED_TENSOR_H_
