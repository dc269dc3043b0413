// Models from files, from modules and from bytes.

#ifndef WEFT_DRIVER_MODEL_H_
#define WEFT_DRIVER_MODEL_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "driver/options.h"
#include "ir/module.h"
#include "runtime/model.h"
#include "transforms/graph/bind_symbols.h"

namespace weft {

struct ModelFile {
  // An ONNX model, text, or a library that Weft compiled.
  std::string path;
  std::string entry = {};
  DimValues dims = {};
};

bool IsLibraryPath(const std::string& path);

// Uses the compile cache, if the options name its folder.
absl::StatusOr<std::shared_ptr<const Model>> OpenModel(
    const ModelFile& file, const CompileOptions& options);

absl::StatusOr<std::shared_ptr<const Model>> CompileModel(
    Module module, std::string_view entry, const CompileOptions& options);

// For sending a model that has an image to another process. Only the same build
// of Weft restores it, on a processor that has its instructions.
absl::StatusOr<std::string> SaveModel(const Model& model);
absl::StatusOr<std::shared_ptr<const Model>> RestoreModel(
    std::string_view bytes, const CompileOptions& options);

// For `CompileOptions::cache_folder`. Empty if the user has no home.
std::string DefaultCacheFolder();

}  // namespace weft

#endif  // WEFT_DRIVER_MODEL_H_
