#include "frontends/onnx/import.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "frontends/onnx/errors.h"
#include "frontends/onnx/model.h"
#include "frontends/onnx/node_importer.h"
#include "ir/block_builder.h"
#include "ir/op.h"
#include "ir/ops/type_rules.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "runtime/status_macros.h"

namespace weft {
namespace onnx_import {
namespace {

constexpr int64_t kNewestOpset = 27;
constexpr size_t kMaxPlacesListed = 8;
constexpr std::string_view kRunTimeRefusal = "unsupported at run time: ";

bool IsRandom(std::string_view op_type) {
  return op_type.starts_with("Random") || op_type == "Bernoulli" ||
         op_type == "Multinomial";
}

// Imports the nodes in order. It goes on past what it cannot import, leaving
// those values null, so as to find every unsupported feature in one run.
class GraphImporter final : public GraphSink {
 public:
  explicit GraphImporter(const Model& model) : model_(model) {}

  absl::StatusOr<Function> Import() {
    if (model_.opset > kNewestOpset) {
      return Lacking("unsupported opset ", *model_.opset, "; the newest is ",
                     kNewestOpset);
    }
    for (const ModelPort& port : model_.outputs) returned_.insert(port.name);
    builder_.OpenDataflow();
    for (const ModelInitializer& initializer : model_.initializers) {
      Note("initializer " + Quote(initializer.name),
           AddInitializer(initializer));
    }
    for (const ModelPort& port : model_.inputs) {
      Note("input " + Quote(port.name), AddInput(port));
    }
    for (size_t i = 0; i < model_.nodes.size(); ++i) {
      const ModelNode& node = model_.nodes[i];
      const std::string place = absl::StrCat(
          "node ", node.name.empty() ? absl::StrCat("#", i) : Quote(node.name),
          " (", Escape(node.op_type), ")");
      span_ = Span::Named(place);
      builder_.set_span(span_);
      Note(place, AddNode(node));
      for (const std::string& name : node.outputs) values_.try_emplace(name);
    }
    for (const ModelPort& port : model_.outputs) {
      Note("output " + Quote(port.name), AddOutput(port));
    }
    WEFT_RETURN_IF_ERROR(first_error_);
    if (!unsupported_.empty()) return ListUnsupported();
    return Finish();
  }

  absl::StatusOr<Expr> Define(const std::string& name, Expr value) override {
    const bool is_visible =
        value.Is<Var>() && value.As<Var>().var_kind() == VarKind::kPlain;
    if (returned_.contains(name) && !is_visible) {
      WEFT_ASSIGN_OR_RETURN(value, BindOutput(name, std::move(value)));
    } else if (value.Is<Call>() && AsCallOf(value, "tensor_of") == nullptr) {
      WEFT_ASSIGN_OR_RETURN(value, builder_.Emit(std::move(value), name));
    }
    if (!values_.try_emplace(name, value).second) {
      return Invalid("the value ", Quote(name), " is defined twice");
    }
    return value;
  }

  absl::Status Require(Expr condition, std::string message) override {
    WEFT_ASSIGN_OR_RETURN(const Var holds,
                          builder_.EmitOutput(std::move(condition), "holds"));
    asserts_.push_back(WithSpan(
        Assert(Load(holds, {}), absl::StrCat(kRunTimeRefusal, message)),
        span_));
    return absl::OkStatus();
  }

 private:
  // Later nodes still see a known value as such.
  absl::StatusOr<Expr> BindOutput(const std::string& name, Expr value) {
    WEFT_ASSIGN_OR_RETURN(const Var var, builder_.EmitOutput(value, name));
    output_vars_[name] = var;
    const bool is_known =
        value.Is<Constant>() || AsCallOf(value, "tensor_of") != nullptr;
    return is_known ? value : Expr(var);
  }

  void Note(const std::string& place, const absl::Status& status) {
    if (absl::IsUnimplemented(status)) {
      unsupported_[std::string(status.message())].push_back(place);
    } else if (!status.ok()) {
      first_error_.Update(IsLocated(status) ? status : Within(place, status));
    }
  }

  absl::Status AddInitializer(const ModelInitializer& initializer) {
    initialized_.insert(initializer.name);
    absl::Status status = initializer.tensor.status();
    if (status.ok() && initializer.tensor->shape().size() > kMaxRank) {
      status = Lacking("a rank over ", kMaxRank);
    }
    if (status.ok()) {
      return Define(initializer.name, Constant(*initializer.tensor)).status();
    }
    values_.try_emplace(initializer.name);
    return status;
  }

  absl::Status AddInput(const ModelPort& port) {
    if (initialized_.contains(port.name)) return absl::OkStatus();
    const absl::StatusOr<Type> type = InputType(port);
    if (!type.ok()) {
      values_.try_emplace(port.name);
      return type.status();
    }
    params_.push_back(WithSpan(Var(port.name, *type),
                               Span::Named("input " + Quote(port.name))));
    return Define(port.name, params_.back()).status();
  }

  absl::StatusOr<Type> InputType(const ModelPort& port) {
    WEFT_RETURN_IF_ERROR(port.dtype.status());
    if (!port.dims) return Lacking("an input of unknown rank");
    if (port.dims->size() > kMaxRank) return Lacking("a rank over ", kMaxRank);
    std::vector<Expr> dims;
    for (const ModelDimension& dim : *port.dims) {
      if (const auto* number = std::get_if<int64_t>(&dim)) {
        dims.push_back(Index(*number));
      } else if (const auto* name = std::get_if<std::string>(&dim)) {
        dims.push_back(
            symbols_.try_emplace(*name, IndexVar(*name)).first->second);
      } else {
        dims.push_back(IndexVar(absl::StrCat(port.name, "_dim", dims.size())));
      }
    }
    absl::StatusOr<Type> type = ResultType(*port.dtype, dims);
    if (type.ok()) return type;
    return Invalid("the shape ", FormatDims(dims), " is too large");
  }

  absl::Status AddNode(const ModelNode& node) {
    const std::string op = Escape(node.op_type);
    if (!node.domain.empty()) {
      return Lacking("the op ", op, " of the domain ", Quote(node.domain));
    }
    if (!model_.opset) {
      return Invalid("the model states no opset for the standard domain");
    }
    if (IsRandom(op)) return Lacking("the op ", op, ", which is random");
    const OpImporter* const importer = FindImporter(node.op_type);
    if (importer == nullptr) return Lacking("the op ", op);
    if (*model_.opset < importer->since) {
      return Lacking("the op ", op, " before opset ", importer->since);
    }
    std::vector<Expr> inputs(node.inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (node.inputs[i].empty()) continue;
      WEFT_ASSIGN_OR_RETURN(inputs[i], ValueNamed(node.inputs[i]));
      // Whatever kept the input from being imported is already noted.
      if (!inputs[i]) return absl::OkStatus();
    }
    return NodeImporter(node, *model_.opset, std::move(inputs), *this)
        .Run(*importer);
  }

  absl::StatusOr<Expr> ValueNamed(const std::string& name) const {
    const auto found = values_.find(name);
    if (found != values_.end()) return found->second;
    // Only the first error is shown, so only it is worth a search.
    const auto defines = [&](const ModelNode& node) {
      return std::ranges::count(node.outputs, name) > 0;
    };
    if (first_error_.ok() && std::ranges::any_of(model_.nodes, defines)) {
      return Invalid(Quote(name), " is used before it is defined: the nodes ",
                     "are not in topological order");
    }
    return Invalid("nothing defines ", Quote(name));
  }

  absl::Status AddOutput(const ModelPort& port) {
    WEFT_ASSIGN_OR_RETURN(const Expr value, ValueNamed(port.name));
    if (absl::IsUnimplemented(port.dtype.status())) return port.dtype.status();
    if (!value) return absl::OkStatus();
    if (port.dtype.ok() && *port.dtype != value.dtype()) {
      return Invalid("it is declared to hold ", DTypeName(*port.dtype),
                     ", but is computed as ", Print(value.type()));
    }
    if (port.dims && port.dims->size() != DimsOf(value).size()) {
      return Invalid("it is declared with rank ", port.dims->size(),
                     ", but is computed as ", Print(value.type()));
    }
    const auto bound = output_vars_.find(port.name);
    results_.push_back(bound != output_vars_.end() ? bound->second : value);
    result_names_.push_back(String(port.name));
    return absl::OkStatus();
  }

  absl::Status ListUnsupported() const {
    std::string list = "the model needs unsupported features";
    if (model_.opset) absl::StrAppend(&list, " (opset ", *model_.opset, ")");
    list += ":";
    for (const auto& [feature, places] : unsupported_) {
      const size_t shown = std::min(places.size(), kMaxPlacesListed);
      absl::StrAppend(
          &list, "\n  ", feature, ": ",
          absl::StrJoin(places.begin(), places.begin() + shown, ", "));
      if (shown < places.size()) {
        absl::StrAppend(&list, " and ", places.size() - shown, " more");
      }
    }
    return Lacking(list);
  }

  absl::StatusOr<Function> Finish() {
    if (results_.empty()) return Invalid("the model has no outputs");
    builder_.Append(builder_.Close());
    for (const Stmt& check : asserts_) builder_.Append(check);
    const Expr result = results_.size() == 1 ? results_[0] : Tuple(results_);
    WEFT_ASSIGN_OR_RETURN(Stmt body, builder_.Finish(result));
    return Function(Signature(Level::kGraph, params_, result.type()),
                    std::move(body),
                    Attributes().With(std::string(kOutputNamesAttribute),
                                      Tuple(result_names_)));
  }

  const Model& model_;
  BlockBuilder builder_;
  Span span_;
  absl::flat_hash_set<std::string> initialized_;
  absl::flat_hash_set<std::string> returned_;
  absl::flat_hash_map<std::string, Expr> values_;
  absl::flat_hash_map<std::string, Expr> output_vars_;
  absl::flat_hash_map<std::string, Var> symbols_;
  std::vector<Var> params_;
  std::vector<Stmt> asserts_;
  std::vector<Expr> results_;
  std::vector<Expr> result_names_;
  // Each feature, and the places that need it.
  std::map<std::string, std::vector<std::string>> unsupported_;
  absl::Status first_error_;
};

}  // namespace
}  // namespace onnx_import

absl::StatusOr<Module> ImportOnnx(const std::string& path) {
  WEFT_ASSIGN_OR_RETURN(const onnx_import::Model model,
                        onnx_import::ReadModel(path));
  absl::StatusOr<Function> main = onnx_import::GraphImporter(model).Import();
  if (!main.ok()) return onnx_import::Within(path, main.status());
  Module module;
  module.Set("main", WithSpan(*std::move(main), Span::Named(path)));
  return module;
}

bool IsRunTimeRefusal(const absl::Status& status) {
  return absl::StrContains(status.message(), onnx_import::kRunTimeRefusal);
}

}  // namespace weft
