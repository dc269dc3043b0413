#include "driver/interface.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/host/result_places.h"
#include "driver/results.h"
#include "ir/stack.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

Port::Dim ToDim(const Expr& dim) {
  if (!dim || dim.Is<IntConst>()) return {AsInt(dim).value_or(-1), ""};
  return {-1, dim.Is<Var>() ? dim.As<Var>().name() : Print(dim)};
}

class InterfaceBuilder {
 public:
  explicit InterfaceBuilder(const Function& entry) {
    Module alone;
    alone.Set(
        "model",
        Function(Signature(entry.level(), entry.params(), VoidType()), Nop()));
    interface_.signature = Print(alone);
    interface_.output_names = OutputNames(entry);
    for (const Var& param : entry.params())
      interface_.inputs.push_back(ToPort("input", param.name(), param.type()));
    const Value skeleton = Skeleton(TypeOfResults(entry.signature()));
    for (const NamedResult& result :
         NameResults(skeleton, interface_.output_names))
      interface_.outputs.push_back(
          ToPort("output", result.name, leaves_[interface_.outputs.size()]));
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

absl::StatusOr<std::vector<Var>> ParametersOf(const Interface& interface) {
  WEFT_ASSIGN_OR_RETURN(const Module module,
                        ParseModule(interface.signature, "the signature"));
  std::vector<Var> params;
  for (const Var& param : module.entries().front().function.params()) {
    // The printer renames one whose name a symbol has too.
    const std::string& name = interface.inputs[params.size()].name;
    params.push_back(param.name() == name ? param : Var(name, param.type()));
  }
  return params;
}

}  // namespace weft
