// Reads a user's file as a verified module, and finds the function to call.

#ifndef WEFT_DRIVER_LOAD_H_
#define WEFT_DRIVER_LOAD_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "frontends/onnx/import.h"
#include "ir/module.h"
#include "transforms/graph/bind_symbols.h"
#include "transforms/graph/keep_state.h"

namespace weft {

// `path` is an ONNX model, a text file, or "-" for text on standard input.
// Before running or compiling the module, call `CheckExpandedSize`.
absl::StatusOr<Module> LoadModule(const std::string& path);
absl::StatusOr<Module> LoadText(std::string_view text, std::string_view name);

// The function `requested`. If that is empty, `main`, or else the only one that
// is not private. The error lists the choices.
absl::StatusOr<std::string> ChooseEntry(const Module& module,
                                        std::string_view requested);

// The module, with its entry's symbols fixed as `dims` says, and that entry.
struct LoadedEntry {
  Module module;
  std::string entry;
  // See `ImportedOnnx`. Only an ONNX model has these.
  std::string declaration = {};
  absl::Status needs_call = {};
};
absl::StatusOr<LoadedEntry> LoadEntry(
    const std::string& path, std::string_view requested, const DimValues& dims,
    const BeforeReading& before_reading = nullptr);

// An ONNX model, text, or a library that Weft compiled. The others can be given
// only a path, dimensions and an entry.
struct ModelSource : OnnxSource {
  bool changes_ports() const { return !state.empty() || !last_rows.empty(); }

  std::string entry = {};
  // See transforms/graph/keep_state.h and last_row.h.
  StatePairs state = {};
  std::vector<std::string> last_rows = {};
};

// Applies `state` and `last_rows` to the function `entry`.
absl::Status ChangePorts(Module& module, const std::string& entry,
                         const ModelSource& source);
absl::StatusOr<LoadedEntry> LoadEntry(
    const ModelSource& source, const BeforeReading& before_reading = nullptr);
// The same, but a model that needs a call gives its signature and no error.
absl::StatusOr<LoadedEntry> LoadEntryOrSignature(
    const ModelSource& source, const BeforeReading& before_reading = nullptr);

// `status`, with `context` and a colon before its message.
absl::Status WithContext(const absl::Status& status, std::string_view context);

}  // namespace weft

#endif  // WEFT_DRIVER_LOAD_H_
