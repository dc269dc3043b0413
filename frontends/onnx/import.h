// Reads an ONNX model as a graph-level module. See docs/onnx.md.

#ifndef WEFT_FRONTENDS_ONNX_IMPORT_H_
#define WEFT_FRONTENDS_ONNX_IMPORT_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "ir/module.h"
#include "runtime/tensor.h"

namespace weft {

// Told the path of each file of external data, before it is read.
using BeforeReading = std::function<void(const std::string& path)>;

// Gives a module with one func, `@main`. Its parameters have the names of the
// model's inputs, and its attribute kOutputNamesAttribute those of the outputs.
// `dims` gives numbers to some of the inputs' symbols. A valid model that needs
// what Weft lacks gives kUnimplemented.
absl::StatusOr<Module> ImportOnnx(
    const std::string& path, const std::map<std::string, int64_t>& dims = {},
    const BeforeReading& before_reading = nullptr);

struct OnnxSource {
  // Messages name it, and external data is found beside it.
  std::string path;
  // If present, the model, and no file is read for it.
  std::optional<std::string_view> bytes = {};
  std::map<std::string, int64_t> dims = {};
  // Each takes the place of the input or the initializer that has its name. The
  // module holds a copy.
  std::map<std::string, Tensor> constants = {};
};

struct ImportedOnnx {
  Module module;
  // The model's metadata and its ports as it declares them, as JSON.
  std::string declaration;
};

// A file that is no ONNX model, or a damaged one, gives kDataLoss.
absl::StatusOr<ImportedOnnx> ImportOnnxFrom(
    const OnnxSource& source, const BeforeReading& before_reading);
absl::StatusOr<std::string> ReadOnnxDeclaration(const OnnxSource& source);

// Whether an error from running an imported model says that its inputs chose an
// unsupported feature, as when they turn on Dropout's training mode.
bool IsRunTimeRefusal(const absl::Status& status);

// The ONNX ops that can be imported, as a table in Markdown.
std::string OnnxOpTable();

}  // namespace weft

#endif  // WEFT_FRONTENDS_ONNX_IMPORT_H_
