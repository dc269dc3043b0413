// Reads an ONNX model as a graph-level module. See docs/onnx.md.

#ifndef WEFT_FRONTENDS_ONNX_IMPORT_H_
#define WEFT_FRONTENDS_ONNX_IMPORT_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "frontends/onnx/source.h"
#include "ir/module.h"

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

struct ImportedOnnx {
  Module module;
  // The model's metadata and its ports as it declares them, as JSON.
  std::string declaration;
  // If it is not OK, what only the inputs of a call can settle. `@main` then
  // has a signature, and no body.
  absl::Status needs_call;
  // What a later import should assume, to follow the same conditions.
  std::map<std::string, bool> outcomes;
};

// A file that is no ONNX model, or a damaged one, gives kDataLoss.
absl::StatusOr<ImportedOnnx> ImportOnnxFrom(
    const OnnxSource& source, const BeforeReading& before_reading);
absl::StatusOr<std::string> ReadOnnxDeclaration(const OnnxSource& source);

// Whether an error from running an imported model says that its inputs chose
// what it was not compiled for.
bool IsRunTimeRefusal(const absl::Status& status);
// The entry of `OnnxSource::assumed` that such an error asks for, if any.
std::optional<std::pair<std::string, bool>> AssumptionNeeded(
    const absl::Status& status);

// The ONNX ops that can be imported, as a table in Markdown.
std::string OnnxOpTable();

}  // namespace weft

#endif  // WEFT_FRONTENDS_ONNX_IMPORT_H_
