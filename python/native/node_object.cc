#include "python/native/node_object.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "ir/arithmetic.h"

namespace weft::python {
namespace {

// What `bool()` gives. A node's own object is true, so that `if load.predicate`
// asks whether there is one. What an operator such as `<` returns is a second
// object for its node, which is true or false only where that is known.
enum class Truth : uint8_t { kTrue, kFalse, kUnknown };

struct NodeObject {
  PyObject header;
  Node node;
  Truth truth;
};

// All three are guarded by the GIL, and last as long as the process.
constinit PyTypeObject* base_class = nullptr;
constinit std::array<PyTypeObject*, kMaxKinds> classes = {};
absl::flat_hash_map<const void*, PyObject*>& LiveObjects() {
  static auto* const objects = new absl::flat_hash_map<const void*, PyObject*>;
  return *objects;
}

Node& HandleOf(PyObject* object) {
  return reinterpret_cast<NodeObject*>(object)->node;
}

void Deallocate(PyObject* object) {
  const auto live = LiveObjects().find(HandleOf(object).address());
  if (live != LiveObjects().end() && live->second == object)
    LiveObjects().erase(live);
  HandleOf(object).~Node();
  PyTypeObject* const type = Py_TYPE(object);
  type->tp_free(object);
  Py_DECREF(type);
}

py::object NewObject(const Node& node, Truth truth) {
  PyTypeObject* const type = classes[static_cast<size_t>(node.kind())];
  auto object = py::reinterpret_steal<py::object>(type->tp_alloc(type, 0));
  if (!object) throw py::error_already_set();
  new (&HandleOf(object.ptr())) Node(node);
  reinterpret_cast<NodeObject*>(object.ptr())->truth = truth;
  return object;
}

// While the definition of an op runs, a scalar stands for its value, so neither
// its presence nor its identity may decide a branch.
thread_local constinit bool is_tracing = false;

PyObject* SetTracing(PyObject* /*type*/, PyObject* is_active) {
  is_tracing = is_active == Py_True;
  Py_RETURN_NONE;
}

bool IsScalarOrVector(const Node& node) {
  return node.Is<Expr>() && node.As<Expr>().type().Is<ScalarType>();
}

Truth TruthOf(bool holds) { return holds ? Truth::kTrue : Truth::kFalse; }

Truth TruthOfValue(const Node& scalar) {
  if (scalar.Is<IntConst>()) return TruthOf(scalar.As<IntConst>().value() != 0);
  if (scalar.Is<FloatConst>())
    return TruthOf(scalar.As<FloatConst>().value() != 0);
  return Truth::kUnknown;
}

Truth TruthOfEquality(const Expr& a, const Expr& b, bool wants_equal) {
  if (a.dtype() == b.dtype() && a.Is<IntConst>() && b.Is<IntConst>())
    return TruthOf((AsInt(a) == AsInt(b)) == wants_equal);
  if (a.dtype() == b.dtype() && a.Is<FloatConst>() && b.Is<FloatConst>()) {
    return TruthOf((a.As<FloatConst>().value() == b.As<FloatConst>().value()) ==
                   wants_equal);
  }
  // A float may be NaN, which differs from itself.
  if (is_tracing && (a != b || IsFloat(a.dtype()))) return Truth::kUnknown;
  return TruthOf((a == b) == wants_equal);
}

int IsTrue(PyObject* object) {
  Truth truth = reinterpret_cast<NodeObject*>(object)->truth;
  const Node& node = HandleOf(object);
  if (is_tracing && IsScalarOrVector(node)) {
    const auto own = LiveObjects().find(node.address());
    if (own != LiveObjects().end() && own->second == object)
      truth = TruthOfValue(node);
  }
  if (truth != Truth::kUnknown) return truth == Truth::kTrue ? 1 : 0;
  PyErr_Format(PyExc_TypeError,
               "%R is neither true nor false until the program runs. Join "
               "conditions with &, | and ~, as in `(a < i) & (i < b)`; choose "
               "with %s",
               object,
               is_tracing ? "ops.where; or insist with ops.require"
                          : "ir.Select or ir.If; or ask weft.analysis.prove");
  return -1;
}

// Either object of a node has the same hash.
Py_hash_t Hash(PyObject* object) {
  return static_cast<Py_hash_t>(
      reinterpret_cast<uintptr_t>(HandleOf(object).address()) >> 3);
}

PyObject* AsCondition(PyObject* object, PyObject* truth) {
  return ReturnToPython([&] {
    return NewObject(HandleOf(object), truth == Py_None   ? Truth::kUnknown
                                       : truth == Py_True ? Truth::kTrue
                                                          : Truth::kFalse);
  });
}

// But for constants, the truth of `a == b` is identity, as `in` needs. For two
// scalars the result is also the comparison, so `If(i == j, ...)` means that.
PyObject* TestEquality(PyObject* object, PyObject* other, int op) {
  return ReturnToPython([&]() -> py::object {
    if (op != Py_EQ && op != Py_NE)
      return py::reinterpret_borrow<py::object>(Py_NotImplemented);
    const Node& a = HandleOf(object);
    const Node* const b = NodeIn(other);
    if (b == nullptr) {
      return py::handle(object).attr("_equate")(op == Py_EQ ? "==" : "!=",
                                                py::handle(other));
    }
    if (!IsScalarOrVector(a) || !IsScalarOrVector(*b))
      return py::bool_((a == *b) == (op == Py_EQ));
    const Expr& lhs = a.As<Expr>();
    const Expr& rhs = b->As<Expr>();
    return NewObject(
        Compare(op == Py_EQ ? CompareOp::kEq : CompareOp::kNe,
                WithLanes(lhs, rhs.lanes()), WithLanes(rhs, lhs.lanes())),
        TruthOfEquality(lhs, rhs, op == Py_EQ));
  });
}

IntConst ToIntConst(py::handle number, DType dtype) {
  const auto value =
      py::reinterpret_steal<py::int_>(PyNumber_Index(number.ptr()));
  if (!value) throw py::error_already_set();
  IntConst constant(
      dtype, static_cast<int64_t>(PyLong_AsUnsignedLongLongMask(value.ptr())));
  if (!FromIntConst(constant).equal(value)) {
    throw py::value_error(absl::StrCat(std::string(py::str(value)),
                                       " does not fit ", DTypeName(dtype)));
  }
  return constant;
}

Node CoerceToExpr(py::handle value) {
  if (PyBool_Check(value.ptr())) return ToNumber(value, DType::kBool);
  if (PyFloat_Check(value.ptr())) return ToNumber(value, DType::kF32);
  if (PyIndex_Check(value.ptr()) != 0) return ToNumber(value, DType::kIndex);
  if (PyUnicode_Check(value.ptr())) return String(value.cast<std::string>());
  return {};
}

Node CoerceToStmt(py::handle value) {
  if (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr())) return {};
  std::vector<Stmt> stmts;
  for (const py::handle item : value) {
    const Node* const node = NodeIn(item);
    if (node == nullptr || !node->Is<Stmt>()) {
      throw py::type_error("a list of statements cannot hold " +
                           ClassNameOf(item));
    }
    stmts.push_back(node->As<Stmt>());
  }
  return Sequence(stmts);
}

}  // namespace

py::object MakeBaseClass(newfunc construct) {
  static PyMethodDef methods[] = {
      {"_as_condition", &AsCondition, METH_O, nullptr},
      {"_set_tracing", &SetTracing, METH_O | METH_STATIC, nullptr},
      {}};
  PyType_Slot slots[] = {
      {Py_tp_new, reinterpret_cast<void*>(construct)},
      {Py_tp_dealloc, reinterpret_cast<void*>(&Deallocate)},
      {Py_tp_hash, reinterpret_cast<void*>(&Hash)},
      {Py_tp_richcompare, reinterpret_cast<void*>(&TestEquality)},
      {Py_nb_bool, reinterpret_cast<void*>(&IsTrue)},
      {Py_tp_methods, methods},
      {0, nullptr}};
  PyType_Spec spec = {"weft._native.Handle", sizeof(NodeObject), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
  PyObject* const type = PyType_FromSpec(&spec);
  if (type == nullptr) throw py::error_already_set();
  base_class = reinterpret_cast<PyTypeObject*>(type);
  return py::reinterpret_borrow<py::object>(type);
}

void SetClassOf(Kind kind, py::object type) {
  classes[static_cast<size_t>(kind)] =
      reinterpret_cast<PyTypeObject*>(type.release().ptr());
}

Kind KindOfClass(py::handle type) {
  auto* const wanted = reinterpret_cast<PyTypeObject*>(type.ptr());
  const auto* const found = std::ranges::find(classes, wanted);
  if (found == classes.end())
    throw py::type_error(absl::StrCat(std::string(py::repr(type)),
                                      " is not the class of one kind of node"));
  return static_cast<Kind>(found - classes.begin());
}

py::object Wrap(const Node& node) {
  if (!node) return py::none();
  // Python may put off freeing an object whose count has reached zero.
  if (const auto live = LiveObjects().find(node.address());
      live != LiveObjects().end() && Py_REFCNT(live->second) > 0) {
    return py::reinterpret_borrow<py::object>(live->second);
  }
  py::object object = NewObject(node, Truth::kTrue);
  LiveObjects()[node.address()] = object.ptr();
  return object;
}

py::tuple WrapAll(List<Node> nodes) {
  py::tuple wrapped(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) wrapped[i] = Wrap(nodes[i]);
  return wrapped;
}

const Node* NodeIn(py::handle value) {
  return PyObject_TypeCheck(value.ptr(), base_class) ? &HandleOf(value.ptr())
                                                     : nullptr;
}

Node Coerce(py::handle value, Category category) {
  if (const Node* const node = NodeIn(value)) return *node;
  if (category == Category::kExpr) return CoerceToExpr(value);
  return category == Category::kStmt ? CoerceToStmt(value) : Node();
}

Expr ToNumber(py::handle number, DType dtype) {
  if (!IsFloat(dtype)) return ToIntConst(number, dtype);
  const double value = PyFloat_AsDouble(number.ptr());
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  return FloatConst(dtype, value);
}

py::int_ FromIntConst(const IntConst& constant) {
  return constant.dtype() == DType::kU64
             ? py::int_(static_cast<uint64_t>(constant.value()))
             : py::int_(constant.value());
}

void RaiseWrongClass(std::string_view expected, py::handle value) {
  throw py::type_error(
      absl::StrCat("expected ", expected, ", but got ", ClassNameOf(value)));
}

Module ToModule(py::handle functions) {
  if (!py::hasattr(functions, "items")) RaiseWrongClass("Module", functions);
  Module module;
  for (const py::handle name : functions) {
    module.Set(name.cast<std::string>(), Expect<Function>(functions[name]));
  }
  return module;
}

py::dict FromModule(const Module& module) {
  py::dict functions;
  for (const auto& [name, function] : module.entries())
    functions[py::str(name)] = Wrap(function);
  return functions;
}

}  // namespace weft::python
