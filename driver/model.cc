#include "driver/model.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analysis/expanded_size.h"
#include "analysis/verifier.h"
#include "driver/backends.h"
#include "driver/cache/cache.h"
#include "driver/cache/digest.h"
#include "driver/cache/sealed_image.h"
#include "driver/compile.h"
#include "driver/file_extension.h"
#include "driver/interface.h"
#include "driver/load.h"
#include "driver/model_format.h"
#include "interp/interpreter.h"
#include "runtime/cancellation.h"
#include "runtime/library/open_library.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

class InterpretedContext final : public Context {
 public:
  InterpretedContext(Module module, std::string entry,
                     InterpreterOptions options)
      : module_(std::move(module)),
        entry_(std::move(entry)),
        options_(std::move(options)) {
    options_.cancellation = &cancellation_;
  }

  absl::Status RunInto(absl::Span<const Value> args,
                       absl::Span<Tensor> /*places*/, Value& result) override {
    const Cancellation::Call call(cancellation_);
    WEFT_ASSIGN_OR_RETURN(result, Interpret(module_, entry_, args, options_));
    return absl::OkStatus();
  }

  bool Cancel() override { return cancellation_.Request(); }

 private:
  Module module_;
  std::string entry_;
  InterpreterOptions options_;
  Cancellation cancellation_;
};

absl::StatusOr<std::shared_ptr<const Model>> Shared(
    absl::StatusOr<Model> model) {
  if (!model.ok()) return model.status();
  return std::make_shared<const Model>(*std::move(model));
}

absl::StatusOr<std::string> RecipeOf(const ModelSource& source,
                                     const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(std::string recipe, BackendFor(options)->Fingerprint());
  absl::StrAppend(&recipe, "\n", options.strict_fp, options.optimize,
                  static_cast<int>(options.weights), " ", source.entry.size(),
                  ":", source.entry);
  for (const auto& [name, size] : source.dims)
    absl::StrAppend(&recipe, " ", name.size(), ":", name, "=", size);
  for (const auto& [name, tensor] : source.constants)
    absl::StrAppend(&recipe, " ", name.size(), ":", name, "=",
                    DigestOfTensor(tensor));
  return recipe;
}

absl::StatusOr<OpenedModel> OpenCompiled(const ModelSource& source,
                                         const CompileOptions& options) {
  if (!source.entry.empty() || !source.dims.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        source.path,
        " is compiled, so its entry and its dimensions are settled"));
  }
  WEFT_ASSIGN_OR_RETURN(
      auto model, Shared(OpenLibrary(source.path, options.opencl.device)));
  return OpenedModel{std::move(model)};
}

absl::StatusOr<OpenedModel> CompileText(const ModelSource& source,
                                        const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(LoadedEntry loaded,
                        LoadEntry(source.path, source.entry, source.dims));
  WEFT_ASSIGN_OR_RETURN(auto model, CompileModel(std::move(loaded.module),
                                                 loaded.entry, options));
  return OpenedModel{std::move(model)};
}

absl::StatusOr<OpenedModel> CompileOnnx(const ModelSource& source,
                                        const CompileOptions& options,
                                        const BeforeReading& before_reading) {
  WEFT_ASSIGN_OR_RETURN(ImportedOnnx imported,
                        ImportOnnxFrom(source, before_reading));
  WEFT_RETURN_IF_ERROR(Verify(imported.module));
  WEFT_ASSIGN_OR_RETURN(const std::string entry,
                        ChooseEntry(imported.module, source.entry));
  WEFT_ASSIGN_OR_RETURN(
      auto model, CompileModel(std::move(imported.module), entry, options));
  return OpenedModel{std::move(model), std::move(imported.declaration)};
}

}  // namespace

bool IsLibraryPath(const std::string& path) {
  return HasExtension(path, ".so");
}

absl::StatusOr<OpenedModel> OpenModel(const ModelSource& source,
                                      const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const ModelFormat format,
                        FormatOfModel(source.path, source.bytes));
  if (format != ModelFormat::kOnnx && !source.constants.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        source.path,
        " is no ONNX model, so it has no initializers to replace"));
  }
  if (format == ModelFormat::kLibrary &&
      options.weights != WeightFormat::kAsStored) {
    return absl::InvalidArgumentError(
        absl::StrCat(source.path, " is compiled, so its weights are settled"));
  }
  if (format == ModelFormat::kLibrary) return OpenCompiled(source, options);
  std::optional<CacheEntry> cached;
  if (!options.cache_folder.empty() && options.target != Target::kInterp &&
      source.path != "-") {
    WEFT_ASSIGN_OR_RETURN(const std::string recipe, RecipeOf(source, options));
    cached.emplace(options.cache_folder + "/compiled", source.path,
                   source.bytes, recipe);
    if (std::optional<CachedModel> found = cached->Read()) {
      WEFT_ASSIGN_OR_RETURN(auto model, Shared(internal::LoadImage(
                                            std::move(found->image), options)));
      return OpenedModel{std::move(model), std::move(found->declaration)};
    }
  }
  const auto depend_on = [&](const std::string& path) {
    if (cached) cached->DependOn(path);
  };
  WEFT_ASSIGN_OR_RETURN(OpenedModel opened,
                        format == ModelFormat::kOnnx
                            ? CompileOnnx(source, options, depend_on)
                            : CompileText(source, options));
  if (cached)
    cached->Write(*opened.model->image, opened.declaration,
                  options.cache_bytes);
  return opened;
}

absl::StatusOr<std::shared_ptr<const Model>> CompileModel(
    Module module, std::string_view entry, const CompileOptions& options) {
  WEFT_RETURN_IF_ERROR(CheckExpandedSize(module));
  if (options.target != Target::kInterp)
    return Shared(internal::CompileAndLoad(std::move(module), entry, options));
  WEFT_RETURN_IF_ERROR(internal::PrepareToInterpret(module, entry, options));
  const auto new_context = [module, name = std::string(entry),
                            interpreter =
                                options.interpreter](int /*threads*/) {
    return std::make_unique<InterpretedContext>(module, name, interpreter);
  };
  return Shared(
      Model{DescribeInterface(*module.Find(entry)), new_context, nullptr});
}

absl::StatusOr<std::string> SaveModel(const Model& model) {
  if (model.image == nullptr)
    return absl::InvalidArgumentError(
        "a model that is interpreted, or loaded from a library, cannot be "
        "saved");
  return absl::StrJoin(SealedImage(*model.image, "").pieces(), "");
}

absl::StatusOr<std::shared_ptr<const Model>> RestoreModel(
    std::string_view bytes, const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const Tensor aligned,
                        Tensor::Allocate(DType::kU8, {std::ssize(bytes)}));
  std::ranges::copy(bytes, aligned.data_as<char>());
  WEFT_ASSIGN_OR_RETURN(UnsealedImage saved, Unseal(aligned));
  return Shared(internal::LoadImage(std::move(saved.image), options));
}

std::string DefaultCacheFolder() {
  for (const auto& [variable, below] :
       {std::pair{"XDG_CACHE_HOME", ""}, {"HOME", "/.cache"}}) {
    const char* const folder = std::getenv(variable);
    if (folder != nullptr && *folder != '\0')
      return absl::StrCat(folder, below, "/weft");
  }
  return "";
}

}  // namespace weft
