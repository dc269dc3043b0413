// Tells what a file is when it is not a whole ONNX model. Protobuf itself says
// only that parsing failed, and accepts much that is no model.

#ifndef WEFT_FRONTENDS_ONNX_FILE_FILE_FORMAT_H_
#define WEFT_FRONTENDS_ONNX_FILE_FILE_FORMAT_H_

#include <string_view>

#include "absl/status/status.h"

namespace weft::onnx_import {

// Looks at the outermost fields alone.
absl::Status CheckFileFormat(std::string_view bytes);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_FILE_FILE_FORMAT_H_
