// The functions on nodes and modules that call no Python code.

#include <pybind11/stl.h>

#include <bitset>
#include <string>
#include <utility>
#include <vector>

#include "analysis/verifier.h"
#include "driver/load.h"
#include "ir/arithmetic.h"
#include "ir/free_variables.h"
#include "ir/op.h"
#include "ir/stack.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/text/dot.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "python/native/bindings.h"
#include "python/native/gil.h"
#include "python/native/node_fields.h"

namespace weft::python {
namespace {

using Unlocked = py::call_guard<WithoutGil>;

py::tuple FindAll(const Node& root, const py::list& classes, bool is_dag) {
  std::bitset<kMaxKinds> wanted;
  for (const py::handle type : classes)
    wanted.set(static_cast<size_t>(KindOfClass(type)));
  std::vector<Node> found;
  const auto collect = [&](const Node& node) {
    if (wanted[static_cast<size_t>(node.kind())]) found.push_back(node);
  };
  is_dag ? Walk<Sharing::kDag>(root, collect) : Walk(root, collect);
  return WrapAll(found);
}

// One of the operands may be a number, which takes the type of the other.
Expr ApplyOperator(py::handle op, py::handle lhs, py::handle rhs) {
  const auto operand = [](py::handle value, py::handle partner) {
    return NodeIn(value) != nullptr
               ? Expect<Expr>(value)
               : ToNumber(value, Expect<Expr>(partner).dtype());
  };
  const Expr a = operand(lhs, rhs);
  const Expr b = operand(rhs, lhs);
  if (!a.type().Is<ScalarType>() || !b.type().Is<ScalarType>() ||
      a.dtype() != b.dtype() || a.dtype() == DType::kBool) {
    throw py::type_error(absl::StrCat(
        "an operator takes scalars or vectors of one numeric dtype, but got ",
        Print(a.type()), " and ", Print(b.type())));
  }
  return Arithmetic(ToBinaryOp(op), a, b);
}

// A number as a tensor of rank 0, as the parser makes it for `t * 2`.
Constant NumberBeside(py::handle number, const Expr& tensor) {
  const Expr value = ToNumber(number, tensor.dtype());
  Tensor element = ValueOrRaise(Tensor::Allocate(value.dtype(), {}));
  element.Set(0, value.Is<IntConst>()
                     ? Scalar{.i = value.As<IntConst>().value()}
                     : Scalar{.f = value.As<FloatConst>().value()});
  return Constant(std::move(element));
}

// Each attribute that the op takes, with its default or None.
py::dict AttributeDefaults(const Op& op) {
  py::dict defaults;
  for (const AttributeSpec& spec : op.definition().attributes)
    defaults[py::cast(spec.name)] = Wrap(spec.default_value);
  return defaults;
}

Node Respanned(const Node& node, Span span) {
  if (node.Is<Var>() || node.Is<ScalarType>()) {
    throw py::type_error(absl::StrCat("a copy of a ", node.info().name,
                                      " would be another one"));
  }
  return WithSpan(node, span);
}

void BindSpan(py::module_& module) {
  py::class_<Span>(module, "Span",
                   "A place in a source text, or a named place.")
      .def(py::init([](std::string_view description) {
             return description.empty() ? Span() : Span::Named(description);
           }),
           py::arg("description") = "")
      .def_property_readonly("location", &Span::Location,
                             "As `file:line:column`, or the description.")
      .def_property_readonly("excerpt", &Span::Excerpt,
                             "The line of source, with the place marked.")
      .def("__bool__", &Span::known)
      .def("__str__", &Span::Location)
      .def("__repr__",
           [](Span span) {
             return absl::StrCat(
                 "<Span ", span.known() ? span.Location() : "unknown", ">");
           })
      .def(
          "__eq__", [](Span a, Span b) { return a == b; }, py::is_operator())
      .def("__hash__", [](Span span) {
        return absl::Hash<std::string>()(span.Location());
      });
}

}  // namespace

void BindIrFunctions(py::module_& module) {
  BindSpan(module);

  module.def("children",
             [](const Node& node) { return WrapAll(node.children()); });
  module.def("type_of", [](const Expr& expr) { return expr.type(); });
  module.def("span_of", [](const Node& node) { return node.span(); });
  module.def("with_span", &Respanned);
  module.def("print_node", [](const Node& node) { return Print(node); });
  module.def("find_all", &FindAll);
  module.def("free_variables",
             [](const Node& root) { return FreeVariables(root); });
  module.def("structural_equal", [](const Node& a, const Node& b) {
    return StructuralEqual(a, b);
  });
  module.def("structural_hash",
             [](const Node& node) { return StructuralHash(node); });
  module.def("substitute",
             [](const Node& root, const std::vector<Replacement>& replacements,
                bool refreshes) {
               return refreshes ? Instantiate(root, replacements)
                                : Substitute(root, replacements);
             });

  module.def("apply_operator", &ApplyOperator);
  module.def("number_beside", &NumberBeside);
  module.def("attribute_defaults", &AttributeDefaults);
  module.def("implicit_symbols", [](const std::vector<Var>& params) {
    return ImplicitSymbols(params);
  });
  module.def("make_call", [](py::handle level, const Expr& callee,
                             const std::vector<Expr>& args,
                             const std::vector<Attribute>& attributes) {
    return ValueOrRaise(
        MakeCall(ToLevel(level), callee, args, Attributes(attributes)));
  });

  module.def(
      "parse",
      [](std::string_view text, std::string_view name) {
        return ValueOrRaise(ParseModule(text, name));
      },
      Unlocked());
  module.def(
      "load",
      [](const std::string& path) {
        return ValueOrRaise(WithStack([&] { return LoadModule(path); }));
      },
      Unlocked());
  module.def("verify",
             [](const Module& source) { RaiseIfError(Verify(source)); });
  module.def("print_module", [](const Module& source, bool elides) {
    return Print(source, {.elide_constants = elides});
  });
  module.def("print_dot", [](const Module& source) {
    RequireValid(source);
    return PrintDot(source);
  });
}

}  // namespace weft::python
