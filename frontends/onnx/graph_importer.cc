#include "frontends/onnx/graph_importer.h"

#include <algorithm>
#include <ranges>
#include <string_view>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "frontends/onnx/bound_importer.h"
#include "frontends/onnx/errors.h"
#include "frontends/onnx/node_importer.h"
#include "ir/text/spelling.h"
#include "ops/formula/builder.h"

namespace weft::onnx_import {
namespace {

constexpr int64_t kNewestOpset = 29;
constexpr size_t kMaxPlacesListed = 8;
// Functions are inlined, so a small file could otherwise stand for any number
// of nodes.
constexpr int kMaxDepth = 64;
constexpr int64_t kMaxNestedNodes = 1'000'000;
// Starts the name of a feature that a binding would supply.
constexpr std::string_view kUnknownOp = "the op ";

// Gives up a node for a reason that is already noted.
[[noreturn]] void AbandonQuietly() { throw Abandoned{absl::CancelledError()}; }

const OpImporter& ImporterFor(const ModelNode& node,
                              std::optional<int64_t> opset) {
  const std::string op = Escape(node.op_type);
  const auto found = AllImporters().find(node.FullType());
  if (!node.domain.empty()) {
    if (found != AllImporters().end()) return found->second;
    Unsupported(kUnknownOp, op, " of the domain ", Quote(node.domain));
  }
  if (!opset) Fail("the model states no opset for the standard domain");
  if (*opset > kNewestOpset)
    Unsupported("opset ", *opset, "; the newest is ", kNewestOpset);
  if (found == AllImporters().end()) Unsupported(kUnknownOp, op);
  if (*opset < found->second.since)
    Unsupported("the op ", op, " before opset ", found->second.since);
  return found->second;
}

// `node` with the attributes of the call in place of its references to them.
ModelNode WithAttributesOfCall(ModelNode node,
                               const std::vector<ModelAttribute>* given) {
  std::erase_if(node.attributes, [&](ModelAttribute& attribute) {
    if (attribute.refers_to.empty()) return false;
    if (given == nullptr)
      Fail("the attribute ", Quote(attribute.name),
           " refers to that of a call, outside any function");
    const auto found =
        std::ranges::find(*given, attribute.refers_to, &ModelAttribute::name);
    if (found != given->end()) attribute = {attribute.name, found->value, ""};
    return found == given->end();
  });
  return node;
}

// The inputs that `count` arguments stand for. Before IR version 4 a graph had
// to list its initializers as inputs too, and those need no argument.
std::vector<std::string> ParametersOf(const ModelGraph& graph, size_t count) {
  std::vector<std::string> names;
  for (const ModelPort& port : graph.inputs) names.push_back(port.name);
  if (names.size() != count) {
    for (const ModelInitializer& initializer : graph.initializers)
      std::erase(names, initializer.name);
  }
  if (names.size() != count)
    Fail("the subgraph has ", names.size(), " inputs, but is given ", count);
  return names;
}

// Some exporters hold weights in Constant nodes, and not in initializers.
void NameWeight(GraphValue& value, const std::string& name) {
  auto* tensor = std::get_if<TensorValue>(&value.content);
  if (tensor == nullptr || !tensor->array.expr().Is<Constant>()) return;
  tensor->array = Array(Constant(
      text::WithName(tensor->array.expr().As<Constant>().tensor(), name)));
}

}  // namespace

void GraphImporter::Try(const std::string& place,
                        absl::FunctionRef<void()> work) {
  try {
    work();
  } catch (const NeedsCall& need) {
    NoteUnsupported(need.feature, place);
  } catch (const Abandoned& abandoned) {
    const absl::Status& status = abandoned.status;
    if (absl::IsUnimplemented(status)) {
      NoteUnsupported(std::string(status.message()), place);
      lacks_feature_ = true;
    } else if (!absl::IsCancelled(status)) {
      first_error_.Update(IsLocated(status) ? status : Within(place, status));
    }
  }
}

// The body of a loop may be imported several times.
void GraphImporter::NoteUnsupported(std::string feature,
                                    const std::string& place) {
  std::vector<std::string>& places = unsupported_[std::move(feature)];
  if (depth_ == 0 ||
      std::ranges::count(places | std::views::take(kMaxPlacesListed), place) ==
          0)
    places.push_back(place);
}

absl::Status GraphImporter::status() const {
  if (!first_error_.ok() || unsupported_.empty()) return first_error_;
  std::string list = "the model needs unsupported features";
  if (model_.opset) absl::StrAppend(&list, " (opset ", *model_.opset, ")");
  list += ":";
  bool lacks_op = false;
  for (const auto& [feature, places] : unsupported_) {
    const size_t shown = std::min(places.size(), kMaxPlacesListed);
    absl::StrAppend(
        &list, "\n  ", feature, ": ",
        absl::StrJoin(List<std::string>(places).first(shown), ", "));
    if (shown < places.size())
      absl::StrAppend(&list, " and ", places.size() - shown, " more");
    lacks_op |= feature.starts_with(kUnknownOp) &&
                !absl::StrContains(feature, " before opset ");
  }
  if (lacks_op) {
    list +=
        "\nYou can define an op yourself, and bind its ONNX name with "
        "weft.ops.bind_onnx or BindOnnx: see docs/own-ops.md";
  }
  return Lacking(list);
}

void GraphImporter::Define(Scope& scope, const std::string& name,
                           const std::optional<GraphValue>& value) {
  if (!scope.values.try_emplace(name, value).second)
    Fail("the value ", Quote(name), " is defined twice");
  const auto* tensor =
      value ? std::get_if<TensorValue>(&value->content) : nullptr;
  if (tensor != nullptr && tensor->array)
    formula::Builder::Current().Name(tensor->array.expr(), name);
}

std::optional<GraphValue> GraphImporter::ValueNamed(
    const Scope& scope, const std::string& name) const {
  for (const Scope* each = &scope; each != nullptr; each = each->outer) {
    if (const auto found = each->values.find(name); found != each->values.end())
      return found->second;
  }
  // Only the first error is shown, so only it is worth a search.
  const auto defines = [&](const ModelNode& node) {
    return std::ranges::count(node.outputs, name) > 0;
  };
  if (first_error_.ok() && std::ranges::any_of(scope.graph.nodes, defines)) {
    Fail(Quote(name), " depends on itself: the nodes form a cycle");
  }
  Fail("nothing defines ", Quote(name));
}

GraphValues GraphImporter::ImportMain(
    const absl::flat_hash_map<std::string, GraphValue>& inputs) {
  Scope scope = {.graph = model_.graph, .opset = model_.opset};
  if (model_.opset > kNewestOpset) {
    first_error_ = Lacking("unsupported opset ", *model_.opset,
                           "; the newest is ", kNewestOpset);
    return GraphValues(model_.graph.outputs.size());
  }
  for (const auto& [name, input] : inputs)
    Define(scope, name, input ? std::optional(input) : std::nullopt);
  ImportBody(scope);
  GraphValues outputs;
  for (const ModelPort& port : model_.graph.outputs) {
    GraphValue& output = outputs.emplace_back();
    Try("output " + Quote(port.name),
        [&] { output = ValueNamed(scope, port.name).value_or(GraphValue()); });
  }
  return outputs;
}

bool GraphImporter::Scope::Feeds(const ModelNode& node) const {
  return std::ranges::any_of(node.outputs, [&](const std::string& name) {
    return before_products.contains(name);
  });
}

// Goes backwards, so that it meets a value's users before the value.
void GraphImporter::FindWhatFeedsProducts(Scope& scope) const {
  if (scope.feeds_product) {
    for (const ModelPort& port : scope.graph.outputs)
      scope.before_products.insert(port.name);
  }
  for (size_t i = scope.graph.nodes.size(); i-- > 0;) {
    const ModelNode& node = scope.graph.nodes[i];
    const auto importer = AllImporters().find(node.FullType());
    const bool may_multiply =
        model_.functions.contains({node.domain, node.op_type, node.overload}) ||
        (importer != AllImporters().end() && importer->second.is_product());
    if (may_multiply || scope.Feeds(node))
      scope.before_products.insert(node.inputs.begin(), node.inputs.end());
    scope.before_products.erase("");
  }
}

void GraphImporter::ImportBody(Scope& scope) {
  FindWhatFeedsProducts(scope);
  absl::flat_hash_set<std::string> given;
  for (const auto& [name, value] : scope.values) given.insert(name);
  for (const ModelInitializer& initializer : scope.graph.initializers) {
    // It is only the default of an input.
    if (given.contains(initializer.name)) continue;
    Try(scope.place + "initializer " + Quote(initializer.name), [&] {
      StoredTensor stored = Check(initializer.tensor);
      stored.data = text::WithName(stored.data, initializer.name);
      Define(scope, initializer.name, TensorValue::Of(stored));
    });
    scope.values.try_emplace(initializer.name);
  }
  for (const ModelNode& node : scope.graph.nodes) {
    const std::string place = absl::StrCat(
        scope.place, "node ",
        node.name.empty() ? absl::StrCat("#", node.position) : Quote(node.name),
        " (", Escape(node.op_type), ")");
    formula::Builder::Current().set_span(Span::Named(place));
    Try(place, [&] {
      GraphValues outputs = ImportNode(
          scope, WithAttributesOfCall(node, scope.attributes), place);
      if (node.FullType() == "Constant" && !node.outputs.empty())
        NameWeight(outputs[0], node.outputs[0]);
      for (size_t k = 0; k < node.outputs.size(); ++k) {
        if (!node.outputs[k].empty())
          Define(scope, node.outputs[k], outputs[k]);
      }
    });
    for (const std::string& name : node.outputs) scope.values.try_emplace(name);
  }
}

GraphValues GraphImporter::InputsOf(const Scope& scope,
                                    const ModelNode& node) const {
  GraphValues inputs;
  for (const std::string& name : node.inputs) {
    const std::optional<GraphValue> input =
        name.empty() ? GraphValue() : ValueNamed(scope, name);
    if (!input) AbandonQuietly();
    inputs.push_back(*input);
  }
  return inputs;
}

GraphValues GraphImporter::ImportNode(const Scope& scope, const ModelNode& node,
                                      const std::string& place) {
  const auto function =
      model_.functions.find({node.domain, node.op_type, node.overload});
  const std::optional<OpImporter> bound = BoundImporterFor(node);
  if (!bound && function != model_.functions.end())
    return CallFunction(scope, function->second, node, place);
  const OpImporter& importer = bound ? *bound : ImporterFor(node, scope.opset);
  const auto import_graph = [&](const ModelGraph& graph,
                                const GraphValues& args, const Dims& steps) {
    const GraphValues outputs =
        ImportNested({&scope, graph, scope.opset, scope.attributes,
                      place + ", ", scope.Feeds(node), steps},
                     args);
    if (!std::ranges::all_of(outputs, &GraphValue::operator bool))
      Fail("an output of the subgraph is left out");
    return outputs;
  };
  const NodeContext context = {scope.opset.value_or(0),
                               place,
                               scope.Feeds(node),
                               scope.steps,
                               assumptions_,
                               random_keys_,
                               import_graph};
  return NodeImporter(node, context, InputsOf(scope, node)).Run(importer);
}

GraphValues GraphImporter::CallFunction(const Scope& caller,
                                        const ModelFunction& function,
                                        const ModelNode& node,
                                        const std::string& place) {
  GraphValues args = InputsOf(caller, node);
  if (args.size() > function.body.inputs.size())
    Fail("the function has no input ", function.body.inputs.size());
  if (node.outputs.size() > function.body.outputs.size())
    Fail("the function has no output ", function.body.outputs.size());
  args.resize(function.body.inputs.size());
  for (const ModelAttribute& attribute : node.attributes) {
    if (std::ranges::count(function.attributes, attribute.name) == 0)
      Fail("the function has no attribute ", Quote(attribute.name));
    if (std::holds_alternative<Subgraph>(attribute.value))
      Unsupported("a graph as an attribute of a function");
  }
  std::vector<ModelAttribute> attributes = node.attributes;
  attributes.insert(attributes.end(), function.defaults.begin(),
                    function.defaults.end());
  return ImportNested(
      {nullptr, function.body, function.opset ? function.opset : model_.opset,
       &attributes, place + ", ", caller.Feeds(node), caller.steps},
      args);
}

GraphValues GraphImporter::ImportNested(Scope scope, const GraphValues& args) {
  formula::Builder& builder = formula::Builder::Current();
  ++depth_;
  const absl::Cleanup leave = [&, span = builder.span()] {
    --depth_;
    builder.set_span(span);
  };
  if (!first_error_.ok()) AbandonQuietly();
  if (depth_ > kMaxDepth)
    Fail("functions and subgraphs nest more than ", kMaxDepth,
         " deep, or a function calls itself");
  nested_nodes_ += std::ssize(scope.graph.nodes) + 1;
  if (nested_nodes_ > kMaxNestedNodes)
    Fail("functions and subgraphs expand to over ", kMaxNestedNodes, " nodes");
  const std::vector<std::string> params =
      ParametersOf(scope.graph, args.size());
  for (size_t i = 0; i < args.size(); ++i) Define(scope, params[i], args[i]);
  ImportBody(scope);
  GraphValues outputs;
  for (const ModelPort& port : scope.graph.outputs) {
    const std::optional<GraphValue> output = ValueNamed(scope, port.name);
    if (!output) AbandonQuietly();
    outputs.push_back(*output);
  }
  return outputs;
}

}  // namespace weft::onnx_import
