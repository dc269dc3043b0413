#include "python/native/errors.h"

#include <exception>
#include <new>
#include <string>

#include "analysis/expanded_size.h"
#include "analysis/verifier.h"
#include "frontends/onnx/import.h"
#include "runtime/system/memory_limit.h"

namespace weft::python {
namespace {

const char* ClassFor(const absl::Status& status) {
  if (absl::IsCancelled(status)) return "CancelledError";
  if (absl::IsDataLoss(status)) return "FormatError";
  return absl::IsUnimplemented(status) || IsRunTimeRefusal(status)
             ? "UnsupportedError"
             : "Error";
}

void SetMemoryError() noexcept {
  try {
    PyErr_SetString(PyExc_MemoryError,
                    std::string(OutOfMemoryError().message()).c_str());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  }
}

class StatusError : public py::builtin_exception {
 public:
  explicit StatusError(const absl::Status& status)
      : builtin_exception(std::string(status.message())),
        class_name_(ClassFor(status)) {}

  void set_error() const override {
    // A message may quote input that is not UTF-8.
    const py::object message =
        py::bytes(what()).attr("decode")("utf-8", "backslashreplace");
    const py::module_ errors = py::module_::import("weft._errors");
    const py::object error =
        errors.attr("exception_for")(errors.attr(class_name_), message);
    PyErr_SetObject(py::type::handle_of(error).ptr(), error.ptr());
  }

 private:
  const char* class_name_;
};

}  // namespace

void Raise(const absl::Status& status) { throw StatusError(status); }

void TranslateOutOfMemory() {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const std::bad_alloc&) {
      SetMemoryError();
    }
  });
}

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
    SetMemoryError();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

}  // namespace weft::python
