// Writes a model as an ONNX file, without the nodes that no output needs.

#ifndef WEFT_FRONTENDS_ONNX_EXPORT_WRITE_MODEL_H_
#define WEFT_FRONTENDS_ONNX_EXPORT_WRITE_MODEL_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "frontends/onnx/export/model.h"

namespace weft::onnx_export {

// If the constants take more than `max_inline_bytes`, the large ones go to the
// file `path` + ".data".
absl::Status WriteModel(const Model& model, const std::string& path,
                        int64_t max_inline_bytes);

}  // namespace weft::onnx_export

#endif  // WEFT_FRONTENDS_ONNX_EXPORT_WRITE_MODEL_H_
