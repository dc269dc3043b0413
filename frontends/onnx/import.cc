#include "frontends/onnx/import.h"

#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "frontends/onnx/assumptions.h"
#include "frontends/onnx/errors.h"
#include "frontends/onnx/file/given_constants.h"
#include "frontends/onnx/file/read_model.h"
#include "frontends/onnx/main_importer.h"
#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/ort/blocked_channels.h"
#include "runtime/status_macros.h"

namespace weft {

absl::StatusOr<Module> ImportOnnx(const std::string& path,
                                  const std::map<std::string, int64_t>& dims,
                                  const BeforeReading& before_reading) {
  WEFT_ASSIGN_OR_RETURN(
      ImportedOnnx imported,
      ImportOnnxFrom({.path = path, .dims = dims}, before_reading));
  WEFT_RETURN_IF_ERROR(imported.needs_call);
  return std::move(imported.module);
}

absl::StatusOr<ImportedOnnx> ImportOnnxFrom(
    const OnnxSource& source, const BeforeReading& before_reading) {
  const std::string& path = source.path;
  WEFT_ASSIGN_OR_RETURN(
      onnx_import::Model model,
      onnx_import::ReadModel({path, source.bytes, before_reading}));
  const absl::Status set =
      onnx_import::SetConstants(source.constants, model.graph);
  if (!set.ok()) return onnx_import::Within(path, set);
  onnx_import::MarkUsersOfBlockedChannels(model.graph);
  absl::StatusOr<onnx_import::ImportedMain> main =
      onnx_import::ImportMain(model, source);
  if (!main.ok()) return onnx_import::Within(path, main.status());
  Module module;
  module.Set("main", WithSpan(std::move(main->function), Span::Named(path)));
  return ImportedOnnx{std::move(module), std::move(model.declaration),
                      onnx_import::Within(path, main->needs_call),
                      std::move(main->outcomes)};
}

absl::StatusOr<std::string> ReadOnnxDeclaration(const OnnxSource& source) {
  return onnx_import::ReadDeclaration({source.path, source.bytes});
}

bool IsRunTimeRefusal(const absl::Status& status) {
  return absl::StrContains(status.message(), onnx_import::kRunTimeRefusal);
}

std::optional<std::pair<std::string, bool>> AssumptionNeeded(
    const absl::Status& status) {
  const std::string_view message = status.message();
  const size_t flag = message.rfind(onnx_import::kAssumeFlag);
  const size_t equals = message.find('=', flag);
  if (equals == std::string_view::npos) return std::nullopt;
  const size_t id = flag + onnx_import::kAssumeFlag.size();
  return std::pair(std::string(message.substr(id, equals - id)),
                   message.substr(equals).starts_with("=true"));
}

std::string OnnxOpTable() {
  std::map<std::string_view, std::vector<std::string_view>> families;
  for (const auto& [name, importer] : onnx_import::AllImporters())
    families[importer.family].push_back(name);
  std::string table = "| family | ops |\n|---|---|\n";
  for (const auto& [family, ops] : families)
    absl::StrAppend(&table, "| ", family, " | ", absl::StrJoin(ops, ", "),
                    " |\n");
  return table;
}

}  // namespace weft
