#include "driver/interface.h"

#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/host/result_places.h"
#include "driver/results.h"
#include "frontends/onnx/file/value_type.h"
#include "ir/entry_attributes.h"
#include "ir/stack.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "runtime/state.h"
#include "runtime/status_macros.h"
#include "transforms/graph/keep_state.h"

namespace weft {
namespace {

Port::Dim ToDim(const Expr& dim) {
  if (!dim || dim.Is<IntConst>()) return {AsInt(dim).value_or(-1), ""};
  return {-1, dim.Is<Var>() ? dim.As<Var>().name() : Print(dim)};
}

// The items of an attribute that is a tuple.
List<Expr> ItemsOf(const Function& entry, std::string_view attribute) {
  const auto* tuple = entry.attributes().Find(attribute).TryAs<Tuple>();
  return tuple != nullptr ? tuple->items() : List<Expr>();
}

// A pass or an editor may have changed the ports since the model was imported.
// Groups that do not account for them are dropped.
std::vector<PortGroup> GroupsOf(const Function& entry,
                                std::string_view attribute, size_t port_count) {
  std::vector<PortGroup> groups;
  for (const Expr& item : ItemsOf(entry, attribute)) {
    const List<Expr> fields =
        item.Is<Tuple>() ? item.As<Tuple>().items() : List<Expr>();
    if (fields.size() != 2 || !fields[0].Is<String>() ||
        !fields[1].Is<String>())
      return {};
    const std::string& text = fields[1].As<String>().value();
    const std::optional<onnx_import::ValueType> type =
        onnx_import::ValueType::Parse(text);
    if (!type) return {};
    groups.push_back(
        {fields[0].As<String>().value(), text, type->PortNames("").size()});
    port_count -= groups.back().port_count;
  }
  return port_count == 0 ? groups : std::vector<PortGroup>();
}

void SetGroups(const Function& entry, Interface& interface) {
  interface.input_groups =
      GroupsOf(entry, kInputGroupsAttribute, interface.inputs.size());
  interface.output_groups =
      GroupsOf(entry, kOutputGroupsAttribute, interface.outputs.size());
}

// A library has only the signature to tell of its groups.
std::string SignatureOf(const Function& entry, List<Var> params) {
  Attributes groups;
  for (const std::string_view name :
       {kInputGroupsAttribute, kOutputGroupsAttribute})
    groups = groups.With(std::string(name), entry.attributes().Find(name));
  Module alone;
  alone.Set("model", Function(Signature(entry.level(), params, VoidType()),
                              Nop(), groups));
  return Print(alone);
}

absl::StatusOr<Function> ParseSignature(const Interface& interface) {
  WEFT_ASSIGN_OR_RETURN(const Module module,
                        ParseModule(interface.signature, "the signature"));
  return module.entries().front().function;
}

class InterfaceBuilder {
 public:
  explicit InterfaceBuilder(const Function& entry) {
    List<Var> params = entry.params();
    interface_.takes_seed =
        !params.empty() && entry.attributes().Find(kTakesSeedAttribute);
    if (interface_.takes_seed) params.remove_suffix(1);
    interface_.state = StatePortsOf(entry);
    interface_.signature = SignatureOf(
        entry, params.first(params.size() - CountStatePorts(interface_.state)));
    interface_.output_names = OutputNames(entry);
    for (const Var& param : params)
      interface_.inputs.push_back(ToPort("input", param.name(), param.type()));
    const Value skeleton = Skeleton(TypeOfResults(entry.signature()));
    for (const NamedResult& result :
         NameResults(skeleton, interface_.output_names))
      interface_.outputs.push_back(
          ToPort("output", result.name, leaves_[interface_.outputs.size()]));
    SetGroups(entry, interface_);
    for (const Expr& name : ItemsOf(entry, kDefaultsAttribute)) {
      if (name.Is<String>())
        interface_.defaults.push_back(name.As<String>().value());
    }
    interface_.may_refuse = !!entry.attributes().Find(kMayRefuseAttribute);
  }

  Interface Take() && { return std::move(interface_); }

 private:
  // A value with the tuples of `type`.
  Value Skeleton(const Type& type) {
    if (!type.Is<TupleType>()) {
      leaves_.push_back(type);
      return Handle();
    }
    TupleValue tuple;
    for (const Type& item : type.As<TupleType>().items())
      tuple.items.push_back(WithStack([&] { return Skeleton(item); }));
    return tuple;
  }

  Port ToPort(const char* role, const std::string& name, const Type& type) {
    if (std::optional<Port> port = DescribePort(name, type))
      return *std::move(port);
    if (interface_.obstacle.empty()) {
      interface_.obstacle = absl::StrCat(
          "the ", role, " `", name, "` has the type ", Print(type),
          ", but only scalars, shapes and tensors of a known dtype can pass");
    }
    return {.name = name, .dims = std::vector<Port::Dim>()};
  }

  Interface interface_;
  std::vector<Type> leaves_;
};

}  // namespace

std::optional<Port> DescribePort(const std::string& name, const Type& type) {
  Port port = {.name = name, .dims = std::vector<Port::Dim>()};
  const auto* tensor = type.TryAs<TensorType>();
  if (type.Is<ScalarType>() && type.lanes() == 1) {
    port.form = Port::Form::kScalar;
    port.dtype = type.dtype();
  } else if (const auto* shape = type.TryAs<ShapeType>()) {
    port.form = Port::Form::kShape;
    port.dtype = DType::kI64;
    port.dims = {{shape->has_rank() ? std::ssize(shape->dims()) : -1, ""}};
  } else if (tensor != nullptr && tensor->has_dtype()) {
    port.dtype = type.dtype();
    for (const Expr& dim : tensor->dims()) port.dims->push_back(ToDim(dim));
    if (!tensor->has_rank()) port.dims.reset();
  } else {
    return std::nullopt;
  }
  return port;
}

Interface DescribeInterface(const Function& entry) {
  return InterfaceBuilder(entry).Take();
}

absl::Status RestoreGroups(Interface& interface) {
  WEFT_ASSIGN_OR_RETURN(const Function entry, ParseSignature(interface));
  SetGroups(entry, interface);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Var>> ParametersOf(const Interface& interface) {
  WEFT_ASSIGN_OR_RETURN(const Function entry, ParseSignature(interface));
  std::vector<Var> params;
  for (const Var& param : entry.params()) {
    // The printer renames one whose name a symbol has too.
    const std::string& name = interface.inputs[params.size()].name;
    params.push_back(param.name() == name ? param : Var(name, param.type()));
  }
  return params;
}

}  // namespace weft
