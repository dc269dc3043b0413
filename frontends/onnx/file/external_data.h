// Reads tensors that a model keeps in files beside it.

#ifndef WEFT_FRONTENDS_ONNX_FILE_EXTERNAL_DATA_H_
#define WEFT_FRONTENDS_ONNX_FILE_EXTERNAL_DATA_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/tensor.h"

namespace weft::onnx_import {

// What anchors external data.
struct ModelOrigin {
  // Empty for a tensor that belongs to no model.
  std::string path;
  // If present, the model. It then has a folder only if `path` names one.
  std::optional<std::string_view> bytes = {};
  std::function<void(const std::string& path)> before_reading = nullptr;
};

struct ExternalData {
  std::string location;  // Relative to the model's folder.
  uint64_t offset = 0;
  std::optional<uint64_t> length;
};

// Refuses a location that leaves the model's folder, by `..` or by a link.
absl::StatusOr<Tensor> ReadExternalData(const ModelOrigin& origin,
                                        const ExternalData& where, DType dtype,
                                        Extents shape);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_FILE_EXTERNAL_DATA_H_
