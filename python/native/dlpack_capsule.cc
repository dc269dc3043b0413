#include "python/native/dlpack_capsule.h"

#include <cstdint>

namespace weft::python {
namespace {

// DLManagedTensorVersioned and its flags, which Debian's header predates.
struct VersionedTensor {
  uint32_t major;
  uint32_t minor;
  void* manager_ctx;
  void (*deleter)(VersionedTensor*);
  uint64_t flags;
  DLTensor dl_tensor;
};
constexpr uint32_t kMajorVersion = 1;
constexpr uint64_t kReadOnly = 1;
constexpr uint64_t kIsCopied = 2;

template <class Managed>
Managed* PointerIn(py::handle capsule, const char* name) {
  return PyCapsule_IsValid(capsule.ptr(), name) != 0
             ? static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), name))
             : nullptr;
}

}  // namespace

py::object RequestCapsule(py::handle producer) {
  if (PyCapsule_CheckExact(producer.ptr()))
    return py::reinterpret_borrow<py::object>(producer);
  const py::object method = py::getattr(producer, "__dlpack__", py::handle());
  if (!method) return {};
  py::dict keywords;
  keywords["max_version"] = py::make_tuple(kMajorVersion, 0);
  PyObject* capsule =
      PyObject_Call(method.ptr(), py::tuple().ptr(), keywords.ptr());
  // A producer from before version 1 does not know the keyword.
  if (capsule == nullptr && PyErr_ExceptionMatches(PyExc_TypeError) != 0) {
    PyErr_Clear();
    capsule = PyObject_CallNoArgs(method.ptr());
  }
  if (capsule == nullptr) PyErr_Clear();
  return py::reinterpret_steal<py::object>(capsule);
}

CapsuleContents PeekAtCapsule(py::handle capsule) {
  if (auto* const old = PointerIn<DLManagedTensor>(capsule, "dltensor"))
    return {&old->dl_tensor, true};
  auto* const managed =
      PointerIn<VersionedTensor>(capsule, "dltensor_versioned");
  if (managed == nullptr || managed->major != kMajorVersion) return {};
  return {&managed->dl_tensor, (managed->flags & (kReadOnly | kIsCopied)) == 0};
}

}  // namespace weft::python
