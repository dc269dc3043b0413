// Models from files, from modules and from bytes.

#ifndef WEFT_DRIVER_MODEL_H_
#define WEFT_DRIVER_MODEL_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "driver/load.h"
#include "driver/options.h"
#include "ir/module.h"
#include "runtime/model.h"

namespace weft {

struct OpenedModel {
  std::shared_ptr<const Model> model;
  // See `ImportedOnnx`. Empty for the other formats.
  std::string declaration = {};
};

bool IsLibraryPath(const std::string& path);

// Uses the compile cache, if the options name its folder. An ONNX model is
// compiled again for each call that it cannot serve, so it may keep its file
// open, or a copy of its bytes. `bytes_owner` spares it that copy.
absl::StatusOr<OpenedModel> OpenModel(
    const ModelSource& source, const CompileOptions& options,
    std::shared_ptr<const void> bytes_owner = nullptr);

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
