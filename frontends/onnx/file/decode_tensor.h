// Turns ONNX's tensor messages into tensors, for the files that see protobuf.

#ifndef WEFT_FRONTENDS_ONNX_FILE_DECODE_TENSOR_H_
#define WEFT_FRONTENDS_ONNX_FILE_DECODE_TENSOR_H_

#include "absl/status/statusor.h"
#include "frontends/onnx/file/external_data.h"
#include "frontends/onnx/file/stored_tensor.h"

namespace onnx {
class SparseTensorProto;
class TensorProto;
}  // namespace onnx

namespace weft::onnx_import {

// These take the message's data.
absl::StatusOr<StoredTensor> DecodeTensor(onnx::TensorProto& proto,
                                          const ModelOrigin& origin);
absl::StatusOr<StoredTensor> DecodeTensor(onnx::SparseTensorProto& proto,
                                          const ModelOrigin& origin);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_FILE_DECODE_TENSOR_H_
