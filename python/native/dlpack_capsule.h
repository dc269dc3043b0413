// The capsules in which Python passes DLPack tensors, of version 1.x or older.

#ifndef WEFT_PYTHON_NATIVE_DLPACK_CAPSULE_H_
#define WEFT_PYTHON_NATIVE_DLPACK_CAPSULE_H_

#include <dlpack/dlpack.h>

#include "python/native/errors.h"

namespace weft::python {

// What `producer.__dlpack__` gives, or `producer` if it is a capsule. Null if
// it gives none.
py::object RequestCapsule(py::handle producer);

struct CapsuleContents {
  // Null if the capsule is used up, or is of an unknown kind or version.
  DLTensor* tensor = nullptr;
  // Whether a write is allowed, and would reach the producer's own memory.
  bool is_writable = false;
};

// The capsule is not marked as used, so it goes on owning the tensor.
CapsuleContents PeekAtCapsule(py::handle capsule);

}  // namespace weft::python

#endif  // WEFT_PYTHON_NATIVE_DLPACK_CAPSULE_H_
