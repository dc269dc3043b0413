// Nodes and modules as Python objects. A node has at most one object at a time,
// so `is` means what `==` means in C++. All of this needs the GIL.

#ifndef WEFT_PYTHON_NATIVE_NODE_OBJECT_H_
#define WEFT_PYTHON_NATIVE_NODE_OBJECT_H_

#include <array>
#include <string_view>
#include <type_traits>

#include "ir/module.h"
#include "ir/nodes.h"
#include "python/native/errors.h"

namespace weft::python {

// The class from which those of all kinds derive.
py::object MakeBaseClass(newfunc construct);
void SetClassOf(Kind kind, py::object type);
Kind KindOfClass(py::handle type);

constexpr std::string_view CategoryName(Category category) {
  constexpr std::array<std::string_view, 4> kNames = {"Type", "Expr", "Stmt",
                                                      "Part"};
  return kNames[static_cast<size_t>(category)];
}

// The object is one of the node's owners. A null node is None.
py::object Wrap(const Node& node);
py::tuple WrapAll(List<Node> nodes);

// Null if `value` is no node.
const Node* NodeIn(py::handle value);

// The node in `value`, of any category. Failing that, a number or a string as
// an expression, or a list as a statement, if `category` asks for one. Else
// null.
Node Coerce(py::handle value, Category category);

// Raises unless an integer fits.
Expr ToNumber(py::handle number, DType dtype);
py::int_ FromIntConst(const IntConst& constant);

[[noreturn]] void RaiseWrongClass(std::string_view expected, py::handle value);

// Raises unless `value` is a T, or can be coerced to one.
template <class T>
T Expect(py::handle value) {
  if constexpr (std::is_same_v<T, Node>) {
    if (NodeIn(value) == nullptr) RaiseWrongClass("Node", value);
    return *NodeIn(value);
  } else {
    Node node = Coerce(value, T::kCategory);
    if (node.Is<T>()) return std::move(node).As<T>();
    if constexpr (requires { T::kName; }) RaiseWrongClass(T::kName, value);
    RaiseWrongClass(CategoryName(T::kCategory), value);
  }
}

// A module is a mapping from names to functions.
Module ToModule(py::handle functions);
py::dict FromModule(const Module& module);

}  // namespace weft::python

// No function is overloaded, so these raise an error that says what is wrong,
// where pybind11 would list signatures.
namespace pybind11::detail {

template <class T>
struct type_caster<T, std::enable_if_t<std::is_base_of_v<weft::Node, T>>> {
  PYBIND11_TYPE_CASTER(T, const_name("Node"));

  bool load(handle source, bool /*convert*/) {
    value = weft::python::Expect<T>(source);
    return true;
  }
  static handle cast(const weft::Node& node, return_value_policy /*policy*/,
                     handle /*parent*/) {
    return weft::python::Wrap(node).release();
  }
};

template <>
struct type_caster<weft::Module> {
  PYBIND11_TYPE_CASTER(weft::Module, const_name("Module"));

  bool load(handle source, bool /*convert*/) {
    value = weft::python::ToModule(source);
    return true;
  }
  static handle cast(const weft::Module& module, return_value_policy /*policy*/,
                     handle /*parent*/) {
    return weft::python::FromModule(module).release();
  }
};

}  // namespace pybind11::detail

#endif  // WEFT_PYTHON_NATIVE_NODE_OBJECT_H_
