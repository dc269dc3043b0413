#include "python/native/hooks.h"

#include <string>

#include "absl/strings/str_cat.h"

namespace weft::python {
namespace {

py::object NullIfNone(py::object value) {
  return value.is_none() ? py::object() : std::move(value);
}

}  // namespace

PythonHooks::ByKind::ByKind(const py::dict& by_class) {
  for (const auto& [type, hook] : by_class) {
    hooks_[static_cast<size_t>(KindOfClass(type))] =
        py::reinterpret_borrow<py::object>(hook);
  }
}

PythonHooks::PythonHooks(py::handle hooks)
    : visit(hooks.attr("visit")),
      leave(hooks.attr("leave")),
      binding(hooks.attr("binding")),
      definition(NullIfNone(hooks.attr("definition"))),
      span(NullIfNone(hooks.attr("span"))),
      sharing(hooks.attr("is_dag").cast<bool>() ? Sharing::kDag
                                                : Sharing::kTree) {}

void PythonHooks::RequireOwnThread() const {
  if (owner == std::this_thread::get_id()) return;
  Raise(absl::FailedPreconditionError(
      "this visitor or mutator is running in another thread"));
}

Node ExpectReplacement(py::handle result, const Node& replaced,
                       py::handle hook) {
  const KindInfo& info = replaced.info();
  const bool is_part = info.category == Category::kPart;
  // A bare number would not have the type of the expression that it replaces.
  Node node =
      Coerce(result, replaced.Is<Stmt>() ? Category::kStmt : Category::kPart);
  if (node && (is_part ? node.kind() == replaced.kind()
                       : node.info().category == info.category))
    return node;
  RaiseWrongResult(hook, is_part ? info.name : CategoryName(info.category),
                   result);
}

void RaiseWrongResult(py::handle hook, std::string_view expected,
                      py::handle result) {
  const std::string name = py::str(py::getattr(hook, "__qualname__", hook));
  throw py::type_error(absl::StrCat(name, " must return ", expected,
                                    ", but returned ", ClassNameOf(result)));
}

}  // namespace weft::python
