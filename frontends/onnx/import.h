// Reads an ONNX model as a graph-level module. See docs/onnx.md.

#ifndef WEFT_FRONTENDS_ONNX_IMPORT_H_
#define WEFT_FRONTENDS_ONNX_IMPORT_H_

#include <string>

#include "absl/status/statusor.h"
#include "ir/module.h"

namespace weft {

// Gives a module with one func, `@main`. Its parameters have the names of the
// model's inputs, and its attribute kOutputNamesAttribute those of the outputs.
// A valid model that needs what Weft lacks gives kUnimplemented.
absl::StatusOr<Module> ImportOnnx(const std::string& path);

// Whether an error from running an imported model says that its inputs chose an
// unsupported feature, as when they turn on Dropout's training mode.
bool IsRunTimeRefusal(const absl::Status& status);

}  // namespace weft

#endif  // WEFT_FRONTENDS_ONNX_IMPORT_H_
