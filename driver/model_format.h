// Tells what a model's file holds, from its name and its first bytes.

#ifndef WEFT_DRIVER_MODEL_FORMAT_H_
#define WEFT_DRIVER_MODEL_FORMAT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace weft {

enum class ModelFormat : uint8_t { kText, kOnnx, kLibrary };

// An ONNX model may have any name. `bytes` stands in for the file, if it is
// present.
//
// The file of another framework gives kDataLoss, with the way to convert it.
absl::StatusOr<ModelFormat> FormatOfModel(
    const std::string& path, std::optional<std::string_view> bytes = {});

}  // namespace weft

#endif  // WEFT_DRIVER_MODEL_FORMAT_H_
