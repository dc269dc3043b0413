// Tensors to and from Python's arrays, without copying.

#ifndef WEFT_PYTHON_NATIVE_ARRAYS_H_
#define WEFT_PYTHON_NATIVE_ARRAYS_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "python/native/errors.h"
#include "runtime/tensor.h"

namespace weft::python {

// A tensor in the memory of a Python object, valid while this lives. Making and
// destroying one needs the GIL.
class BorrowedTensor {
 public:
  BorrowedTensor() = default;
  BorrowedTensor(const BorrowedTensor&) = delete;
  BorrowedTensor& operator=(const BorrowedTensor&) = delete;
  ~BorrowedTensor() { PyBuffer_Release(&buffer_); }

  // Copies only what is not dense and aligned. Numbers and lists become
  // `dtype`, if there is one. Errors mention `name`.
  Tensor Read(py::handle source, std::string_view name,
              std::optional<DType> dtype);
  Tensor Write(py::handle destination, std::string_view name);

  // Whether the memory that `Read` gave may be written to.
  bool is_writable() const { return is_writable_; }

 private:
  // These give an undefined tensor if the memory cannot be used as it is.
  Tensor View(py::handle object, int flags);
  Tensor ViewBuffer(py::handle object, int flags);
  Tensor ViewDLPack(py::handle object, int flags);

  Py_buffer buffer_ = {};
  py::object capsule_;
  bool is_writable_ = false;
};

enum class Access : uint8_t { kRead, kWrite };

// A NumPy array that keeps `tensor` alive.
py::object ToArray(Tensor tensor, Access access);

}  // namespace weft::python

#endif  // WEFT_PYTHON_NATIVE_ARRAYS_H_
