#include "driver/load.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analysis/verifier.h"
#include "driver/file_extension.h"
#include "driver/model_format.h"
#include "frontends/onnx/import.h"
#include "ir/text/parser.h"
#include "ir/walk.h"
#include "runtime/state.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"
#include "transforms/graph/last_row.h"

namespace weft {
namespace {

absl::StatusOr<Module> Verified(absl::StatusOr<Module> module) {
  if (module.ok()) WEFT_RETURN_IF_ERROR(Verify(*module));
  return module;
}

absl::StatusOr<Module> LoadTextFile(const std::string& path) {
  const bool is_stdin = path == "-";
  WEFT_ASSIGN_OR_RETURN(const std::string text,
                        ReadFile(is_stdin ? "/dev/stdin" : path));
  const std::string name = is_stdin ? "<stdin>" : path;
  if (!HasExtension(path, ".weft") && text.find('\0') != std::string::npos) {
    return absl::DataLossError(absl::StrCat(
        name, " is not text; an ONNX model must be given as a regular file"));
  }
  return LoadText(text, name);
}

absl::StatusOr<bool> HoldsOnnx(const std::string& path,
                               std::optional<std::string_view> bytes = {}) {
  WEFT_ASSIGN_OR_RETURN(const ModelFormat format, FormatOfModel(path, bytes));
  if (format != ModelFormat::kLibrary) return format == ModelFormat::kOnnx;
  return absl::InvalidArgumentError(
      absl::StrCat(path, " is a compiled library, which holds no IR"));
}

}  // namespace

absl::StatusOr<Module> LoadModule(const std::string& path) {
  WEFT_ASSIGN_OR_RETURN(const bool is_onnx, HoldsOnnx(path));
  return is_onnx ? Verified(ImportOnnx(path)) : LoadTextFile(path);
}

absl::StatusOr<Module> LoadText(std::string_view text, std::string_view name) {
  if (IsGitLfsPointer(text)) {
    return absl::InvalidArgumentError(absl::StrCat(
        name, " is a Git LFS pointer; fetch the file with `git lfs pull`"));
  }
  return Verified(ParseModule(text, name));
}

absl::StatusOr<std::string> ChooseEntry(const Module& module,
                                        std::string_view requested) {
  for (const std::string_view name :
       {requested.empty() ? "main" : requested,
        requested.starts_with('@') ? requested.substr(1) : requested}) {
    if (module.Find(name) != nullptr) return std::string(name);
  }
  std::vector<std::string> choices;
  for (const auto& [name, function] : module.entries()) {
    if (!IsPrivate(function)) choices.push_back(name);
  }
  if (choices.empty()) {
    return absl::InvalidArgumentError("the module has no function to call");
  }
  if (requested.empty() && choices.size() == 1) return choices.front();
  return absl::InvalidArgumentError(absl::StrCat(
      "there is no function `", requested.empty() ? "main" : requested,
      "`; choose one with --entry: ", absl::StrJoin(choices, ", ")));
}

absl::StatusOr<LoadedEntry> LoadEntry(const std::string& path,
                                      std::string_view requested,
                                      const DimValues& dims,
                                      const BeforeReading& before_reading) {
  return LoadEntry({{.path = path, .dims = dims}, std::string(requested)},
                   before_reading);
}

absl::StatusOr<LoadedEntry> LoadEntry(const ModelSource& source,
                                      const BeforeReading& before_reading) {
  WEFT_ASSIGN_OR_RETURN(LoadedEntry loaded,
                        LoadEntryOrSignature(source, before_reading));
  WEFT_RETURN_IF_ERROR(loaded.needs_call);
  return loaded;
}

absl::StatusOr<LoadedEntry> LoadEntryOrSignature(
    const ModelSource& source, const BeforeReading& before_reading) {
  WEFT_ASSIGN_OR_RETURN(const bool is_onnx,
                        HoldsOnnx(source.path, source.bytes));
  if (is_onnx) {
    WEFT_ASSIGN_OR_RETURN(ImportedOnnx imported,
                          ImportOnnxFrom(source, before_reading));
    if (imported.needs_call.ok()) WEFT_RETURN_IF_ERROR(Verify(imported.module));
    WEFT_ASSIGN_OR_RETURN(std::string entry,
                          ChooseEntry(imported.module, source.entry));
    // No later compilation for a call would have the changed ports.
    if (source.changes_ports()) WEFT_RETURN_IF_ERROR(imported.needs_call);
    WEFT_RETURN_IF_ERROR(ChangePorts(imported.module, entry, source));
    return LoadedEntry{std::move(imported.module), std::move(entry),
                       std::move(imported.declaration), imported.needs_call};
  }
  if (!source.shapes.empty() || !source.assumed.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        source.path, " is no ONNX model, so it takes no --shape or --assume"));
  }
  WEFT_ASSIGN_OR_RETURN(Module module, LoadTextFile(source.path));
  WEFT_ASSIGN_OR_RETURN(std::string entry, ChooseEntry(module, source.entry));
  WEFT_RETURN_IF_ERROR(BindSymbols(module, entry, source.dims));
  WEFT_RETURN_IF_ERROR(ChangePorts(module, entry, source));
  return LoadedEntry{std::move(module), std::move(entry)};
}

absl::Status ChangePorts(Module& module, const std::string& entry,
                         const ModelSource& source) {
  if (!source.changes_ports()) return absl::OkStatus();
  for (const auto& [name, function] : module.entries()) {
    if (Any(function,
            [&](const Global& callee) { return callee.name() == entry; }))
      return ErrorAt(function.span(), "@", name, " calls @", entry,
                     ", so that one's ports cannot change");
  }
  Function function = *module.Find(entry);
  for (const std::string& output : source.last_rows) {
    WEFT_ASSIGN_OR_RETURN(function, KeepLastRow(std::move(function), output));
  }
  WEFT_ASSIGN_OR_RETURN(function, KeepState(std::move(function), source.state));
  const Expr names = function.attributes().Find(kOutputNamesAttribute);
  const Tuple kept(
      names.As<Tuple>().items().last(CountStatePorts(StatePortsOf(function))));
  for (const std::string& output : source.last_rows) {
    if (Any(kept, [&](const String& name) { return name.value() == output; }))
      return ErrorAt(Span(), "the output `", output,
                     "` is state, so it cannot be cut to its last row");
  }
  module.Set(entry, std::move(function));
  return Verify(module);
}

absl::Status WithContext(const absl::Status& status, std::string_view context) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

}  // namespace weft
