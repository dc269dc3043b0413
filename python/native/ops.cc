// Ops that are defined in Python, and the formula language that they use.

#include <pybind11/stl.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "driver/kernel_op.h"
#include "frontends/onnx/bind.h"
#include "ir/type_inference.h"
#include "ops/define.h"
#include "ops/elements.h"
#include "ops/formula/known_values.h"
#include "python/native/bindings.h"
#include "python/native/external_functions.h"
#include "python/native/hooks.h"
#include "python/native/node_fields.h"

namespace weft::python {
namespace {

using formula::Arguments;
using formula::Array;
using formula::Check;
using formula::Fail;
using Exprs = std::vector<Expr>;

// A Python function from a call's operands and attributes to a tuple of nodes,
// or else to the text of its exception. Any thread may use it.
class Definer {
 public:
  explicit Definer(py::object function)
      : function_(new py::object(std::move(function)), [](py::object* held) {
          const py::gil_scoped_acquire acquired;
          delete held;
        }) {}

  std::vector<Node> operator()(const OpCall& call) const {
    const py::gil_scoped_acquire acquired;
    py::dict attributes;
    for (const AttributeSpec& spec : call.op().attributes)
      attributes[py::str(spec.name)] = Wrap(call.Find(spec.name));
    const py::object result = CallPython(
        *function_, Exprs(call.args().begin(), call.args().end()), attributes);
    if (py::isinstance<py::str>(result)) Fail(result.cast<std::string>());
    return result.cast<std::vector<Node>>();
  }

 private:
  std::shared_ptr<py::object> function_;
};

// `nodes` are the shape, the value, and then the indices.
formula::Elements ToElements(const std::vector<Node>& nodes) {
  const List<Expr> dims = nodes[0].As<Shape>().dims();
  formula::Elements elements = {
      {dims.begin(), dims.end()}, {}, nodes[1].As<Expr>()};
  for (const Node& index : List<Node>(nodes).subspan(2))
    elements.indices.push_back(index.As<Var>());
  return elements;
}

OpDefinition WithMeaning(OpDefinition op, py::handle described) {
  const Definer define(described.attr("trace"));
  const auto form = described.attr("form").cast<std::string>();
  if (form == "formula") {
    return formula::Composite(std::move(op), [define](const Arguments& call) {
      return Array(define(call)[0].As<Expr>());
    });
  }
  if (form == "elementwise") {
    return formula::Elementwise(std::move(op), [define](const OpCall& call) {
      return define(call)[0].As<Expr>();
    });
  }
  if (form == "external") {
    return formula::ByExternal(std::move(op),
                               described.attr("external").cast<std::string>(),
                               [define](const Arguments& call) {
                                 return define(call)[0].As<TensorType>();
                               });
  }
  if (form == "injective") op.pattern = OpPattern::kInjective;
  return formula::ByElement(std::move(op), [define](const Arguments& call) {
    return ToElements(define(call));
  });
}

// `described` is a `weft.ops._signatures.Description`. The names are views of
// its strings.
void Define(py::handle described) {
  OpDefinition op = {
      .name = described.attr("name").cast<std::string_view>(),
      .summary = described.attr("summary").cast<std::string_view>()};
  for (const py::handle each : described.attr("operands")) {
    op.operands.push_back({each.attr("name").cast<std::string_view>(),
                           OperandKind::kTensor,
                           static_cast<Arity>(each.attr("arity").cast<int>())});
  }
  for (const py::handle each : described.attr("attributes")) {
    const py::object fallback = each.attr("default");
    op.attributes.push_back(
        {each.attr("name").cast<std::string_view>(),
         static_cast<AttributeKind>(each.attr("kind").cast<int>()),
         fallback.is_none() ? Expr() : Expect<Expr>(fallback),
         each.attr("is_optional").cast<bool>()});
  }
  RaiseIfError(DefineOp(WithMeaning(std::move(op), described)));
}

const OpDefinition& OpNamed(std::string_view name) {
  const OpDefinition* const op = FindOp(name);
  if (op == nullptr) Fail("there is no op named ", name);
  return *op;
}

// A string names a dtype where the op wants one.
std::vector<Attribute> AttributesFor(const OpDefinition& op,
                                     std::vector<Attribute> attributes) {
  for (Attribute& attribute : attributes) {
    const auto spec = std::ranges::find(op.attributes, attribute.name(),
                                        &AttributeSpec::name);
    const auto* text = attribute.value().TryAs<String>();
    if (spec == op.attributes.end() || spec->kind != AttributeKind::kType ||
        text == nullptr)
      continue;
    if (const std::optional<DType> dtype = ParseDType(text->value()))
      attribute = Attribute(attribute.name(), TypeValue(ScalarType(*dtype)));
  }
  return attributes;
}

formula::Dims ToDims(const Exprs& dims) {
  for (const Expr& dim : dims) {
    if (!dim.type().IsScalar(DType::kIndex))
      Fail("a dimension must be an integer, or an expression of type index");
  }
  return {dims.begin(), dims.end()};
}

// A call on tensors, in the formula that is running.
Expr CallInFormula(std::string_view name, const Exprs& args,
                   const std::vector<Attribute>& given) {
  const OpDefinition& op = OpNamed(name);
  if (op.pattern == OpPattern::kIntrinsic) Fail("a formula cannot call ", name);
  const std::vector<Attribute> attributes = AttributesFor(op, given);
  formula::Arrays arrays;
  for (const Expr& arg : args) {
    if (arg.type().Is<TensorType>()) arrays.emplace_back(arg);
  }
  if (arrays.size() < args.size())
    return formula::CallOf(name, args, attributes).expr();
  // These first make symbolic dimensions fit each other.
  if (name == "matmul" && arrays.size() == 2)
    return formula::Matmul(arrays[0], arrays[1], attributes).expr();
  return formula::Apply(name, arrays, attributes).expr();
}

// The element of an elementwise op, where its operands have these values.
Expr CallOnScalars(std::string_view name, const Exprs& scalars,
                   const std::vector<Attribute>& attributes) {
  const OpDefinition& op = OpNamed(name);
  if (op.pattern != OpPattern::kElementwise)
    Fail(name, " takes tensors, so only a formula can call it");
  Exprs tensors;
  for (const Expr& scalar : scalars)
    tensors.push_back(Var("x", TensorType::Static(scalar.dtype(), {})));
  const Call call =
      Check(MakeOpCall(name, tensors, AttributesFor(op, attributes)));
  return op.element(OpCall(call), {}, [&](size_t arg, List<Expr> /*at*/) {
    return scalars[arg];
  });
}

// The same op on the layout of `x`, with dimensions that may be symbolic.
Expr Rearrange(std::string_view how, const Expr& x, const Exprs& numbers) {
  const formula::Dims dims = ToDims(numbers);
  if (how == "reshape") return Array(x).Reshape(dims).expr();
  if (how == "broadcast_to") return Array(x).BroadcastTo(dims).expr();
  const auto [axis, first, count, step] =
      std::tie(dims.at(0), dims.at(1), dims.at(2), dims.at(3));
  return Array(x).Slice(AsInt(axis).value_or(0), first, count, step).expr();
}

// A number or a dimension as a tensor of rank 0.
Expr ToTensor(const Expr& scalar, const Type& type) {
  if (scalar.type().IsScalar(DType::kIndex))
    return Array::Of(formula::Dim(scalar), type.dtype()).expr();
  if (!scalar.Is<IntConst>() && !scalar.Is<FloatConst>())
    Fail("only a number or a dimension can stand for a tensor");
  return formula::KnownTensor(TensorType::Static(type.dtype(), {}), {scalar});
}

void TranslateAbandoned(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(std::move(thrown));
  } catch (const formula::Abandoned& abandoned) {
    ReturnToPython([&]() -> py::object { Raise(abandoned.status); });
  }
}

}  // namespace

void BindOps(py::module_& module) {
  py::register_local_exception_translator(TranslateAbandoned);
  BindExternalFunctions(module);
  module.def("define_op", &Define);
  module.def("define_kernel_op", [](std::string_view text) {
    const OpDefinition op = ValueOrRaise(ByKernel(text));
    RaiseIfError(DefineOp(op));
    return std::string(op.name);
  });
  module.def("has_op",
             [](std::string_view name) { return FindOp(name) != nullptr; });
  module.def("bind_onnx", [](std::string_view domain, std::string_view op_type,
                             std::vector<std::string> ops) {
    RaiseIfError(BindOnnx(domain, op_type, std::move(ops)));
  });
  module.def("call_op", [](std::string_view name, const Exprs& args,
                           const std::vector<Attribute>& attributes) {
    return ValueOrRaise(
        MakeOpCall(name, args, AttributesFor(OpNamed(name), attributes)));
  });
  module.def("call_in_formula", &CallInFormula);
  module.def("call_on_scalars", &CallOnScalars);
  module.def("rearrange", &Rearrange);
  module.def("to_tensor", &ToTensor);
  module.def("require", [](const Expr& condition, std::string_view message) {
    formula::Require(condition, message);
  });
  module.def("fold", [](py::handle op, const Axis& axis, const Expr& source) {
    return Fold(ToBinaryOp(op), {axis}, source);
  });
}

}  // namespace weft::python
