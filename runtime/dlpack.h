// Tensors to and from DLPack, without copying.

#ifndef WEFT_RUNTIME_DLPACK_H_
#define WEFT_RUNTIME_DLPACK_H_

#include <dlpack/dlpack.h>

#include "absl/status/statusor.h"
#include "runtime/tensor.h"

namespace weft {

DLDataType ToDLDataType(DType dtype);
absl::StatusOr<DType> FromDLDataType(DLDataType type);

// Views the memory, which `owner` or else the caller keeps alive. Fails unless
// it is on the CPU, row-major, aligned to its elements and of a type of Weft's.
absl::StatusOr<Tensor> FromDLTensor(
    const DLTensor& tensor, std::shared_ptr<const void> owner = nullptr);

// Borrows the shape and the elements.
DLTensor ViewAsDLTensor(const Tensor& tensor);
// Keeps the tensor alive until its deleter is called. It has strides, which
// DLPack requires from version 1.2 on.
DLManagedTensor* ToDLManagedTensor(Tensor tensor);

}  // namespace weft

#endif  // WEFT_RUNTIME_DLPACK_H_
