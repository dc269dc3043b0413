// Reads one serialised ONNX tensor: the contents of a `.pb` file.

#ifndef WEFT_FRONTENDS_ONNX_TENSOR_PROTO_H_
#define WEFT_FRONTENDS_ONNX_TENSOR_PROTO_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/tensor.h"

namespace weft {

// An element type that Weft lacks gives kUnimplemented. The tensor does not
// refer to `bytes`.
absl::StatusOr<Tensor> ParseTensorProto(std::string_view bytes);

}  // namespace weft

#endif  // WEFT_FRONTENDS_ONNX_TENSOR_PROTO_H_
