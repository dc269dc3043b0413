#include "frontends/onnx/export/export.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analysis/expanded_size.h"
#include "analysis/verifier.h"
#include "frontends/onnx/export/builder.h"
#include "frontends/onnx/export/function_writer.h"
#include "frontends/onnx/export/operators.h"
#include "frontends/onnx/export/small_types.h"
#include "frontends/onnx/export/write_model.h"
#include "frontends/onnx/file/element_types.h"
#include "frontends/onnx/file/value_type.h"
#include "ir/entry_attributes.h"
#include "ir/substitute.h"
#include "ir/text/printer.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"

namespace weft {
namespace onnx_export {
namespace {

using onnx_import::ElementType;
using onnx_import::ValueType;

std::string EntryOf(const Module& module, std::string_view requested) {
  std::string name(requested.empty() ? "main" : requested);
  if (module.Find(name) != nullptr) return name;
  std::vector<std::string> choices;
  for (const auto& [each, function] : module.entries()) {
    if (!IsPrivate(function)) choices.push_back(each);
  }
  if (requested.empty() && choices.size() == 1) return choices[0];
  formula::Fail(
      "there is no function `", name,
      "` to export; choose the entry from: ", absl::StrJoin(choices, ", "));
}

// The items of an attribute that is a tuple.
List<Expr> ItemsOf(const Function& function, std::string_view name) {
  const Expr listed = function.attributes().Find(name);
  return listed.Is<Tuple>() ? listed.As<Tuple>().items() : List<Expr>();
}

// Writes the entry function between the ports of the model.
class EntryWriter {
 public:
  EntryWriter(const Module& module, const Function& entry)
      : module_(module), entry_(entry) {
    if (entry.attributes().Find(kStateAttribute))
      CannotExport("a model that keeps state");
    ReadGroups(kInputGroupsAttribute, "input");
    ReadGroups(kOutputGroupsAttribute, "output");
    // Dimensions of one name are equal in ONNX, so each symbol needs its own.
    absl::flat_hash_set<std::string> taken;
    for (const Var& symbol : entry.symbols().vars()) {
      std::string name = symbol.name();
      while (!taken.insert(name).second) name += '_';
      symbols_.emplace_back(symbol, Var(name, symbol.type()));
    }
  }

  Model Write(std::string name) {
    List<Var> params = entry_.params();
    const bool takes_seed =
        entry_.attributes().Find(kTakesSeedAttribute) && !params.empty();
    if (takes_seed) params.remove_suffix(1);
    Values args;
    for (const Var& param : params) args.push_back(AddInput(param));
    if (takes_seed) args.push_back(DrawSeed());

    const Values results = WriteFunction(builder_, module_, entry_, args);
    const std::vector<Type> types = LeavesOf(entry_.result());
    if (types.empty()) CannotExport("a function that returns nothing");
    const List<Expr> names = ItemsOf(entry_, kOutputNamesAttribute);
    const Value checks = builder_.TakeChecks();
    std::vector<Port> outputs;
    for (size_t i = 0; i < types.size(); ++i) {
      const bool is_named = i < names.size() && names[i].Is<String>() &&
                            !names[i].As<String>().value().empty();
      outputs.push_back(AddOutput(
          is_named ? names[i].As<String>().value() : absl::StrCat("output_", i),
          types[i], results[i], checks));
    }
    return builder_.Finish(std::move(name), std::move(outputs));
  }

 private:
  // Notes the element types of the ports, where the importer listed them.
  void ReadGroups(std::string_view attribute, std::string_view role) {
    for (const Expr& group : ItemsOf(entry_, attribute)) {
      const List<Node> pair = group.children();
      if (pair.size() != 2 || !pair[0].Is<String>() || !pair[1].Is<String>())
        formula::Fail("`", attribute, "` must list pairs of strings");
      const std::string& name = pair[0].As<String>().value();
      const std::string& text = pair[1].As<String>().value();
      const std::optional<ValueType> type = ValueType::Parse(text);
      if (!type || type->kind != ValueType::Kind::kTensor ||
          type->is_optional || type->element->is_string() ||
          type->element->form == ElementType::Form::kLacking)
        CannotExport("the ", role, " `", name, "` of type ", text);
      element_types_[name] = type->element;
    }
  }

  const ElementType& ElementTypeOf(const std::string& name, DType dtype) const {
    const auto found = element_types_.find(name);
    return found != element_types_.end() && found->second->dtype == dtype
               ? *found->second
               : *onnx_import::ElementTypeOf(dtype);
  }

  PortDimension DimensionOf(const Expr& dim) const {
    if (const std::optional<int64_t> number = AsInt(dim)) return *number;
    if (!dim || Any(dim, [&](const Var& var) {
          return std::ranges::count(entry_.symbols().vars(), var) == 0;
        }))
      return "";
    const Expr renamed = Substitute(dim, symbols_);
    return renamed.Is<Var>() ? renamed.As<Var>().name() : Print(renamed);
  }

  // ONNX's checker wants a dtype and a rank for each port of the main graph.
  Port PortFor(const std::string& name, const Type& type) const {
    const auto* tensor = type.TryAs<TensorType>();
    if (!type.Is<ScalarType>() &&
        (tensor == nullptr || !tensor->has_dtype() || !tensor->has_rank()))
      CannotExport("the port `", name, "` of type ", Print(type));
    std::vector<PortDimension> dims;
    for (const Expr& dim : tensor != nullptr ? tensor->dims() : List<Expr>())
      dims.push_back(DimensionOf(dim));
    return {.element_type = ElementCode(ElementTypeOf(name, type.dtype()).name),
            .dims = std::move(dims)};
  }

  void NamePort(const Value& value, const std::string& name) {
    if (name.empty()) CannotExport("a port without a name");
    if (!ports_.try_emplace(name, value).second)
      CannotExport("two ports of the name `", name, "`");
    builder_.InfoOf(value).name = name;
    port_values_.insert(value.id);
  }

  Value AddInput(const Var& param) {
    const Port port = PortFor(param.name(), param.type());
    const Value value = builder_.Input(param.dtype(), port);
    NamePort(value, param.name());
    return FromPort(value, ElementTypeOf(param.name(), param.dtype()));
  }

  // As in Weft, random ops without a seed then differ from call to call.
  Value DrawSeed() {
    const Value drawn = builder_.Emit({DType::kF64}, "RandomUniform", {},
                                      {{"dtype", ElementCode(DType::kF64)},
                                       {"high", 0x1p53},
                                       {"shape", Ints{1}}})[0];
    return Reshape(Convert(drawn, DType::kU64), builder_.Integers({}));
  }

  Port AddOutput(const std::string& name, const Type& type, Value value,
                 const Value& checks) {
    Port port = PortFor(name, type);
    port.value = value.id;
    // An input may also be an output, under the same name.
    if (ports_.contains(name) && ports_[name].id == value.id && !checks)
      return port;
    if (checks) value = Reshape(value, ShapeOf(value) + checks);
    value = ToPort(value, ElementTypeOf(name, type.dtype()));
    if (builder_.ProducerOf(value) == nullptr ||
        port_values_.contains(value.id))
      value = Emit("Identity", {value});
    NamePort(value, name);
    port.value = value.id;
    return port;
  }

  const Module& module_;
  const Function& entry_;
  Builder builder_;
  std::vector<Replacement> symbols_;
  absl::flat_hash_map<std::string, const ElementType*> element_types_;
  absl::flat_hash_map<std::string, Value> ports_;
  absl::flat_hash_set<int> port_values_;
};

}  // namespace
}  // namespace onnx_export

absl::Status ExportOnnx(const Module& module, const std::string& path,
                        const ExportOptions& options) {
  WEFT_RETURN_IF_ERROR(Verify(module));
  WEFT_RETURN_IF_ERROR(CheckExpandedSize(module));
  Span place;
  try {
    const std::string name = onnx_export::EntryOf(module, options.entry);
    const Function& entry = *module.Find(name);
    place = entry.span();
    if (entry.is_kernel()) onnx_export::CannotExport("the kernel @", name);
    return onnx_export::WriteModel(
        onnx_export::EntryWriter(module, entry).Write(name), path,
        options.max_inline_bytes);
  } catch (const formula::Abandoned& abandoned) {
    return Locate(abandoned.status, place);
  }
}

}  // namespace weft
