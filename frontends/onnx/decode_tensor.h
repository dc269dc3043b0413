// Turns ONNX's tensor messages into tensors, for the files that see protobuf.

#ifndef WEFT_FRONTENDS_ONNX_DECODE_TENSOR_H_
#define WEFT_FRONTENDS_ONNX_DECODE_TENSOR_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "frontends/onnx/external_data.h"
#include "runtime/tensor.h"

namespace onnx {
class SparseTensorProto;
class TensorProto;
}  // namespace onnx

namespace weft::onnx_import {

// `code` is a TensorProto.DataType. One that Weft lacks gives kUnimplemented.
absl::StatusOr<DType> DecodeDType(int64_t code);

// For the codes of int4 and uint4, the dtype of 8 bits that holds their values.
std::optional<DType> FourBitsHeldIn(int64_t code);

// These take the message's data.
absl::StatusOr<Tensor> DecodeTensor(onnx::TensorProto& proto,
                                    const ModelOrigin& origin);
absl::StatusOr<Tensor> DecodeTensor(onnx::SparseTensorProto& proto,
                                    const ModelOrigin& origin);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_DECODE_TENSOR_H_
