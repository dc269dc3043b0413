#include "frontends/onnx/import.h"

#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "frontends/onnx/errors.h"
#include "frontends/onnx/given_constants.h"
#include "frontends/onnx/graph_importer.h"
#include "frontends/onnx/model.h"
#include "frontends/onnx/node_importer.h"
#include "ir/text/printer.h"
#include "ops/formula/builder.h"
#include "ops/formula/known_values.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace onnx_import {
namespace {

// Makes a function of the model's main graph.
class MainImporter {
 public:
  MainImporter(const Model& model, const std::map<std::string, int64_t>& fixed)
      : graph_(model.graph), fixed_(fixed), importer_(model) {}

  absl::StatusOr<Function> Import() {
    const absl::flat_hash_map<std::string, Array> inputs = DeclareInputs();
    WEFT_RETURN_IF_ERROR(CheckFixedDimsExist());
    const Arrays outputs = importer_.ImportMain(inputs);
    std::vector<Expr> results;
    std::vector<Expr> names;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const ModelPort& port = graph_.outputs[i];
      importer_.Try("output " + Quote(port.name),
                    [&] { CheckOutput(port, outputs[i]); });
      if (outputs[i])
        results.push_back(formula::Materialized(outputs[i].expr()));
      names.push_back(String(port.name));
    }
    WEFT_RETURN_IF_ERROR(importer_.status());
    if (results.empty()) return Invalid("the model has no outputs");
    if (results.size() < names.size())
      return Invalid("an output of the model is left out");
    return builder_.Finish(
        params_, results.size() == 1 ? results[0] : Tuple(results),
        Attributes().With(std::string(kOutputNamesAttribute), Tuple(names)));
  }

 private:
  absl::flat_hash_map<std::string, Array> DeclareInputs() {
    absl::flat_hash_set<std::string> initialized;
    for (const ModelInitializer& initializer : graph_.initializers)
      initialized.insert(initializer.name);
    for (const ModelPort& port : graph_.inputs) {
      for (const ModelDimension& dim :
           port.dims.value_or(std::vector<ModelDimension>())) {
        if (const auto* name = std::get_if<std::string>(&dim))
          named_dimensions_.insert(*name);
      }
    }
    absl::flat_hash_map<std::string, Array> inputs;
    for (const ModelPort& port : graph_.inputs) {
      if (initialized.contains(port.name)) continue;
      const std::string place = "input " + Quote(port.name);
      importer_.Try(place, [&] {
        if (!inputs.try_emplace(port.name).second) Fail("it is defined twice");
        params_.push_back(
            WithSpan(Var(port.name, InputType(port)), Span::Named(place)));
        inputs[port.name] = Array(params_.back());
      });
    }
    return inputs;
  }

  Type InputType(const ModelPort& port) {
    const DType dtype = Check(port.dtype);
    if (!port.dims) Unsupported("an input of unknown rank");
    if (port.dims->size() > kMaxRank) Unsupported("a rank over ", kMaxRank);
    std::vector<Expr> dims;
    for (const ModelDimension& dim : *port.dims) {
      if (const auto* number = std::get_if<int64_t>(&dim)) {
        dims.push_back(Index(*number));
      } else {
        const auto* name = std::get_if<std::string>(&dim);
        dims.push_back(SymbolNamed(
            name != nullptr
                ? *name
                : UnusedName(absl::StrCat(port.name, "_dim", dims.size()))));
      }
    }
    const absl::StatusOr<Type> type = ResultType(dtype, dims);
    if (!type.ok()) Fail("the shape ", FormatDims(dims), " is too large");
    return *type;
  }

  std::string UnusedName(std::string name) const {
    while (named_dimensions_.contains(name)) name += '_';
    return name;
  }

  Expr SymbolNamed(const std::string& name) {
    Expr& symbol = symbols_[name];
    if (!symbol)
      symbol = fixed_.contains(name) ? Expr(Index(fixed_.at(name)))
                                     : builder_.NewExtent(name);
    return symbol;
  }

  absl::Status CheckFixedDimsExist() const {
    const auto append = [](std::string* out, const auto& symbol) {
      *out += Escape(symbol.first);
    };
    for (const auto& [name, value] : fixed_) {
      if (symbols_.contains(name)) continue;
      return Invalid("the model has no dimension `", name, "`; it has ",
                     symbols_.empty() ? "none that is symbolic"
                                      : absl::StrJoin(symbols_, ", ", append));
    }
    return absl::OkStatus();
  }

  // A declared shape is often stale, and ONNX Runtime runs such a model.
  static void CheckOutput(const ModelPort& port, const Array& value) {
    if (absl::IsUnimplemented(port.dtype.status())) Check(port.dtype);
    if (!value) return;
    if (port.dtype.ok() && *port.dtype != value.dtype())
      Fail("it is declared to hold ", DTypeName(*port.dtype),
           ", but is computed as ", Print(value.expr().type()));
  }

  const ModelGraph& graph_;
  const std::map<std::string, int64_t>& fixed_;
  formula::Builder builder_;
  GraphImporter importer_;
  absl::flat_hash_set<std::string> named_dimensions_;
  std::map<std::string, Expr> symbols_;
  std::vector<Var> params_;
};

}  // namespace
}  // namespace onnx_import

absl::StatusOr<Module> ImportOnnx(const std::string& path,
                                  const std::map<std::string, int64_t>& dims,
                                  const BeforeReading& before_reading) {
  WEFT_ASSIGN_OR_RETURN(
      ImportedOnnx imported,
      ImportOnnxFrom({.path = path, .dims = dims}, before_reading));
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
  absl::StatusOr<Function> main =
      onnx_import::MainImporter(model, source.dims).Import();
  if (!main.ok()) return onnx_import::Within(path, main.status());
  Module module;
  module.Set("main", WithSpan(*std::move(main), Span::Named(path)));
  return ImportedOnnx{std::move(module), std::move(model.declaration)};
}

absl::StatusOr<std::string> ReadOnnxDeclaration(const OnnxSource& source) {
  return onnx_import::ReadDeclaration({source.path, source.bytes});
}

bool IsRunTimeRefusal(const absl::Status& status) {
  return absl::StrContains(status.message(), onnx_import::kRunTimeRefusal);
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
