#include "driver/model.h"

#include <algorithm>
#include <cstdint>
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
#include "driver/model_format.h"
#include "driver/variants/variants.h"
#include "frontends/onnx/bind.h"
#include "interp/interpreter.h"
#include "ir/walk.h"
#include "ops/own/usage.h"
#include "runtime/cancellation.h"
#include "runtime/device_storage.h"
#include "runtime/library/open_library.h"
#include "runtime/seeds.h"
#include "runtime/state.h"
#include "runtime/status_macros.h"
#include "transforms/registry.h"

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

  absl::Status RunInto(absl::Span<const Value> args, absl::Span<Tensor> places,
                       Value& result) override {
    WEFT_RETURN_IF_ERROR(BringToHost(args, places));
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

// The interpreter would run a user's definitions in each call, by when the ops
// that they name may have been defined again.
absl::Status SettleOwnOps(Module& module, const CompileOptions& options) {
  const uint64_t uses_before = own_ops::uses;
  if (uses_before == 0) return absl::OkStatus();
  WEFT_RETURN_IF_ERROR(Verify(module));
  if (own_ops::uses == uses_before) return absl::OkStatus();
  return RunPipeline(*ParsePipeline("decompose-ops, lower-ops", AllPasses()),
                     module, {.strict_fp = options.strict_fp});
}

absl::StatusOr<std::string> RecipeOf(const ModelSource& source,
                                     const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(std::string recipe, BackendFor(options)->Fingerprint());
  absl::StrAppend(&recipe, "\n", options.strict_fp, options.optimize,
                  static_cast<int>(options.weights), " ", source.entry.size(),
                  ":", source.entry);
  absl::StrAppend(&recipe, " ", options.passes.size(), ":", options.passes);
  for (const auto& [name, size] : source.dims)
    absl::StrAppend(&recipe, " ", name.size(), ":", name, "=", size);
  for (const auto& [name, tensor] : source.constants)
    absl::StrAppend(&recipe, " ", name.size(), ":", name, "=",
                    DigestOfTensor(tensor));
  for (const auto& [name, shape] : source.shapes) {
    absl::StrAppend(&recipe, " shape ", name.size(), ":", name);
    for (const DeclaredSize& size : shape) {
      const std::string text =
          std::visit([](const auto& each) { return absl::StrCat(each); }, size);
      absl::StrAppend(&recipe, " ", size.index(), ",", text.size(), ":", text);
    }
  }
  for (const std::string& name : source.fed)
    absl::StrAppend(&recipe, " fed ", name.size(), ":", name);
  for (const auto& [id, holds] : source.assumed)
    absl::StrAppend(&recipe, " assumed ", id, "=", holds);
  if (source.guess) absl::StrAppend(&recipe, " guess ", *source.guess);
  for (const auto& [input, output] : source.state)
    absl::StrAppend(&recipe, " state ", input.size(), ":", input, output.size(),
                    ":", output);
  for (const std::string& name : source.last_rows)
    absl::StrAppend(&recipe, " last ", name.size(), ":", name);
  // A binding takes the place of a function that the model defines.
  absl::StrAppend(&recipe, " bound ", BoundOnnxNames());
  return recipe;
}

// A pass may call it at compile time, and keep the result.
bool HasExternalFunction(const Module& module) {
  return std::ranges::any_of(module.entries(), [](const Module::Entry& entry) {
    return Contains<Extern>(entry.function);
  });
}

// Nothing tells whether the code of a user's pass has changed.
absl::StatusOr<bool> MayCache(const ModelSource& source,
                              const CompileOptions& options) {
  if (options.cache_folder.empty() || options.target == Target::kInterp ||
      source.path == "-")
    return false;
  if (options.passes == "default") return true;
  WEFT_ASSIGN_OR_RETURN(const Pipeline pipeline,
                        ParsePipeline(options.passes, options));
  return std::ranges::all_of(pipeline, [](const PipelineStep& step) {
    return IsBuiltInPass(step.pass.name);
  });
}

absl::StatusOr<OpenedModel> OpenCompiled(const ModelSource& source,
                                         const CompileOptions& options) {
  if (!source.entry.empty() || !source.dims.empty() || !source.shapes.empty() ||
      !source.assumed.empty() || source.changes_ports()) {
    return absl::InvalidArgumentError(
        absl::StrCat(source.path,
                     " is compiled, so its entry, its dimensions and its ports "
                     "are settled"));
  }
  WEFT_ASSIGN_OR_RETURN(Model model,
                        OpenLibrary(source.path, DeviceForLibrary(options)));
  WEFT_RETURN_IF_ERROR(RestoreGroups(model.interface));
  return OpenedModel{std::make_shared<const Model>(std::move(model))};
}

// A model that needs a call has an interface, and makes no contexts.
absl::StatusOr<OpenedModel> CompileSource(const ModelSource& source,
                                          const CompileOptions& options,
                                          const BeforeReading& before_reading) {
  const uint64_t uses_before = own_ops::uses;
  std::optional<CacheEntry> cached;
  WEFT_ASSIGN_OR_RETURN(const bool may_cache, MayCache(source, options));
  if (may_cache) {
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
    if (before_reading) before_reading(path);
    if (cached) cached->DependOn(path);
  };
  WEFT_ASSIGN_OR_RETURN(LoadedEntry loaded,
                        LoadEntryOrSignature(source, depend_on));
  if (!loaded.needs_call.ok()) {
    const Model model = {DescribeInterface(*loaded.module.Find(loaded.entry)),
                         nullptr, nullptr};
    return OpenedModel{std::make_shared<const Model>(model),
                       std::move(loaded.declaration)};
  }
  if (cached && HasExternalFunction(loaded.module)) cached.reset();
  // The cache would not repeat a warning.
  CompileOptions watched = options;
  if (options.on_warning) {
    watched.on_warning = [&](std::string_view warning) {
      cached.reset();
      options.on_warning(warning);
    };
  }
  WEFT_ASSIGN_OR_RETURN(auto model, CompileModel(std::move(loaded.module),
                                                 loaded.entry, watched));
  // No key could cover the code of a user's op, so such a model is never kept.
  if (cached && own_ops::uses == uses_before)
    cached->Write(*model->image, loaded.declaration, options.cache_bytes);
  return OpenedModel{std::move(model), std::move(loaded.declaration)};
}

// The caller's reports end with the first compilation. If that used ops of the
// user's, `replacements` is their count from then.
CompileVariant CompilerOfVariants(CompileOptions options,
                                  std::optional<uint64_t> replacements) {
  options.pipeline.before_pass = nullptr;
  options.pipeline.after_pass = nullptr;
  options.on_remark = nullptr;
  options.on_report = nullptr;
  options.on_warning = nullptr;
  return [options, replacements](const OnnxSource& source,
                                 const BeforeReading& before_reading)
             -> absl::StatusOr<std::shared_ptr<const Model>> {
    if (replacements && replacements != own_ops::replacements.load()) {
      return absl::FailedPreconditionError(
          "this call needs the model compiled for its inputs, but an op "
          "was defined or bound again since it was opened; compile the "
          "model again");
    }
    WEFT_ASSIGN_OR_RETURN(OpenedModel opened,
                          CompileSource({source}, options, before_reading));
    return std::move(opened.model);
  };
}

}  // namespace

bool IsLibraryPath(const std::string& path) {
  return HasExtension(path, ".so");
}

absl::StatusOr<OpenedModel> OpenModel(const ModelSource& source,
                                      const CompileOptions& options,
                                      std::shared_ptr<const void> bytes_owner) {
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
  if (format == ModelFormat::kLibrary && options.passes != "default") {
    return absl::InvalidArgumentError(absl::StrCat(
        source.path, " is compiled, so no pass can run; give its model"));
  }
  if (format == ModelFormat::kLibrary) return OpenCompiled(source, options);
  const uint64_t uses_before = own_ops::uses;
  std::optional<uint64_t> replacements = own_ops::replacements.load();
  WEFT_ASSIGN_OR_RETURN(OpenedModel opened,
                        CompileSource(source, options, nullptr));
  if (own_ops::uses == uses_before) replacements.reset();
  if (format == ModelFormat::kOnnx && !source.changes_ports() &&
      MayNeedVariants(*opened.model)) {
    WEFT_ASSIGN_OR_RETURN(const auto kept,
                          KeptSource::Keep(source, std::move(bytes_owner)));
    opened.model = WithVariants(opened.model, kept,
                                CompilerOfVariants(options, replacements));
  }
  return opened;
}

absl::StatusOr<std::shared_ptr<const Model>> CompileModel(
    Module module, std::string_view entry, const CompileOptions& options) {
  WEFT_RETURN_IF_ERROR(CheckExpandedSize(module));
  if (options.target != Target::kInterp)
    return Shared(internal::CompileAndLoad(std::move(module), entry, options));
  WEFT_RETURN_IF_ERROR(internal::PrepareToInterpret(module, entry, options));
  WEFT_RETURN_IF_ERROR(SettleOwnOps(module, options));
  const auto new_context = [module, name = std::string(entry),
                            interpreter =
                                options.interpreter](int /*threads*/) {
    return std::make_unique<InterpretedContext>(module, name, interpreter);
  };
  return Shared(WithState(WithSeeds(
      {DescribeInterface(*module.Find(entry)), new_context, nullptr})));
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
