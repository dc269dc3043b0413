// Reads an ONNX file, or its bytes.

#ifndef WEFT_FRONTENDS_ONNX_FILE_READ_MODEL_H_
#define WEFT_FRONTENDS_ONNX_FILE_READ_MODEL_H_

#include <string>

#include "absl/status/statusor.h"
#include "frontends/onnx/file/external_data.h"
#include "frontends/onnx/file/model.h"

namespace weft::onnx_import {

// Each tensor owns its bytes alone, so it is freed when a pass replaces it.
absl::StatusOr<Model> ReadModel(const ModelOrigin& origin);
// Reads no external data.
absl::StatusOr<std::string> ReadDeclaration(const ModelOrigin& origin);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_FILE_READ_MODEL_H_
