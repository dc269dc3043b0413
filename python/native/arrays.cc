#include "python/native/arrays.h"

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ir/stack.h"
#include "python/native/dlpack_capsule.h"
#include "runtime/dlpack.h"

namespace weft::python {
namespace {

// What an array's `base` is. Every result needs one, and a class of pybind11's
// would be the larger part of what a call costs.
struct Storage {
  static int GetBuffer(PyObject* object, Py_buffer* view, int flags) {
    const auto& self = *reinterpret_cast<Storage*>(object);
    return PyBuffer_FillInfo(view, object, self.tensor.data(),
                             self.tensor.byte_size(),
                             self.access == Access::kRead ? 1 : 0, flags);
  }

  static void Deallocate(PyObject* object) {
    reinterpret_cast<Storage*>(object)->tensor.~Tensor();
    PyTypeObject* const type = Py_TYPE(object);
    type->tp_free(object);
    Py_DECREF(type);
  }

  PyObject header;
  Tensor tensor;
  Access access;
};

py::object MakeStorage(Tensor tensor, Access access) {
  static PyType_Slot slots[] = {
      {Py_bf_getbuffer, reinterpret_cast<void*>(&Storage::GetBuffer)},
      {Py_tp_dealloc, reinterpret_cast<void*>(&Storage::Deallocate)},
      {0, nullptr}};
  static PyType_Spec spec = {
      "weft._native.Storage", sizeof(Storage), 0,
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  static constinit PyObject* type = nullptr;
  if (type == nullptr) type = PyType_FromSpec(&spec);
  Storage* const storage =
      type != nullptr
          ? PyObject_New(Storage, reinterpret_cast<PyTypeObject*>(type))
          : nullptr;
  if (storage == nullptr) throw py::error_already_set();
  new (&storage->tensor) Tensor(std::move(tensor));
  storage->access = access;
  return py::reinterpret_steal<py::object>(&storage->header);
}

// Python's parser may need more stack than this thread has.
py::object ArraysModule() {
  return WithStack([] { return py::module_::import("weft._arrays"); });
}

// `format` is in the notation of Python's `struct`.
std::optional<DType> DTypeOfFormat(std::string_view format, int64_t width) {
  if (format.find_first_of("@=<") == 0) format.remove_prefix(1);
  if (format.size() != 1) return std::nullopt;
  const auto is_among = [&](std::string_view codes) {
    return codes.find(format) != std::string_view::npos;
  };
  for (int i = 0; i < kNumDTypes; ++i) {
    const auto dtype = static_cast<DType>(i);
    const bool has_code = IsFloat(dtype)      ? is_among("efd")
                          : IsSigned(dtype)   ? is_among("bhilq")
                          : IsUnsigned(dtype) ? is_among("BHILQ")
                                              : is_among("?");
    if (has_code && ByteWidth(dtype) == width) return dtype;
  }
  return std::nullopt;
}

// The buffer protocol has no format for the `bfloat16` of ml_dtypes.
bool IsBFloat16(py::handle array) {
  return py::str(py::getattr(array, "dtype", py::none()))
      .equal(py::str("bfloat16"));
}

}  // namespace

Tensor BorrowedTensor::ViewBuffer(py::handle object, int flags) {
  const auto acquire = [&](int more_flags) {
    const bool ok =
        PyObject_GetBuffer(object.ptr(), &buffer_,
                           flags | more_flags | PyBUF_C_CONTIGUOUS) == 0;
    if (!ok) PyErr_Clear();
    return ok;
  };
  std::optional<DType> dtype;
  if (acquire(PyBUF_FORMAT)) {
    dtype = DTypeOfFormat(buffer_.format, buffer_.itemsize);
  } else if (IsBFloat16(object) && acquire(0)) {
    dtype = DType::kBF16;
  }
  if (!dtype ||
      reinterpret_cast<uintptr_t>(buffer_.buf) % ByteWidth(*dtype) != 0) {
    PyBuffer_Release(&buffer_);
    return {};
  }
  is_writable_ = buffer_.readonly == 0;
  std::vector<int64_t> shape(buffer_.shape, buffer_.shape + buffer_.ndim);
  RaiseIfError(CheckedByteSize(*dtype, shape).status());
  return Tensor::Wrap(*dtype, shape, buffer_.buf, nullptr);
}

Tensor BorrowedTensor::ViewDLPack(py::handle object, int flags) {
  capsule_ = RequestCapsule(object);
  const CapsuleContents contents = PeekAtCapsule(capsule_);
  is_writable_ = contents.is_writable;
  if (contents.tensor == nullptr || (flags == PyBUF_WRITABLE && !is_writable_))
    return {};
  return FromDLTensor(*contents.tensor).value_or(Tensor());
}

// A buffer is several times cheaper to get than a DLPack capsule.
Tensor BorrowedTensor::View(py::handle object, int flags) {
  return PyObject_CheckBuffer(object.ptr()) != 0 ? ViewBuffer(object, flags)
                                                 : ViewDLPack(object, flags);
}

Tensor BorrowedTensor::Read(py::handle source, std::string_view name,
                            std::optional<DType> dtype) {
  if (Tensor tensor = View(source, 0); tensor.defined()) return tensor;
  const py::object dense = ArraysModule().attr("dense")(
      source, name, dtype ? DTypeName(*dtype) : "");
  if (Tensor tensor = View(dense, 0); tensor.defined()) return tensor;
  throw py::type_error(absl::StrCat("`", name, "` holds ",
                                    std::string(py::str(dense.attr("dtype"))),
                                    ", of which Weft has no tensors"));
}

Tensor BorrowedTensor::Write(py::handle destination, std::string_view name) {
  Tensor tensor = View(destination, PyBUF_WRITABLE);
  if (tensor.defined()) return tensor;
  throw py::type_error(absl::StrCat("the output `", name,
                                    "` needs a writable, aligned, row-major "
                                    "array of numbers on the CPU, which this ",
                                    ClassNameOf(destination), " is not"));
}

py::object ToArray(Tensor tensor, Access access) {
  // Filled on demand, so that the `weft` command does not wait for NumPy.
  static constinit std::array<PyObject*, kNumDTypes> kinds = {};
  PyObject*& kind = kinds[static_cast<size_t>(tensor.dtype())];
  if (kind == nullptr) {
    kind = ArraysModule()
               .attr("class_and_dtype")(DTypeName(tensor.dtype()))
               .release()
               .ptr();
  }
  const py::handle ndarray = PyTuple_GET_ITEM(kind, 0);
  const py::handle dtype = PyTuple_GET_ITEM(kind, 1);
  py::tuple shape(tensor.rank());
  for (int i = 0; i < tensor.rank(); ++i) shape[i] = tensor.shape()[i];
  return ndarray(shape, dtype, MakeStorage(std::move(tensor), access));
}

}  // namespace weft::python
