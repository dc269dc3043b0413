#include "python/native/errors.h"

#include <new>
#include <string>

#include "analysis/expanded_size.h"
#include "analysis/verifier.h"
#include "frontends/onnx/import.h"

namespace weft::python {
namespace {

class StatusError : public py::builtin_exception {
 public:
  explicit StatusError(const absl::Status& status)
      : builtin_exception(std::string(status.message())),
        is_unsupported_(absl::IsUnimplemented(status) ||
                        IsRunTimeRefusal(status)) {}

  void set_error() const override {
    // A message may quote input that is not UTF-8.
    const py::object message =
        py::bytes(what()).attr("decode")("utf-8", "backslashreplace");
    const py::object type =
        py::module_::import("weft._errors")
            .attr(is_unsupported_ ? "UnsupportedError" : "Error");
    PyErr_SetObject(type.ptr(), message.ptr());
  }

 private:
  bool is_unsupported_;
};

}  // namespace

void Raise(const absl::Status& status) { throw StatusError(status); }

void RequireValid(const Module& module) {
  RaiseIfError(Verify(module));
  RaiseIfError(CheckExpandedSize(module));
}

std::string ClassNameOf(py::handle value) {
  return value.is_none() ? "None" : Py_TYPE(value.ptr())->tp_name;
}

PyObject* ReturnToPython(absl::FunctionRef<py::object()> body) noexcept {
  try {
    return body().release().ptr();
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const py::builtin_exception& error) {
    error.set_error();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

}  // namespace weft::python
