// Gives a call's results the memory of earlier results that their owner has
// dropped. malloc hands such blocks back to the system, and each call would
// then spend as long on page faults as a stencil does on its work.

#ifndef WEFT_RUNTIME_MACHINE_TENSOR_RECYCLER_H_
#define WEFT_RUNTIME_MACHINE_TENSOR_RECYCLER_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/tensor.h"

namespace weft {

// For one thread at a time. Its tensors may go to any thread, and outlive it.
class TensorRecycler {
 public:
  absl::StatusOr<Tensor> Allocate(DType dtype, Extents shape);
  absl::StatusOr<Tensor> Clone(const Tensor& tensor);

 private:
  // The latest is last. One that has another owner is lent.
  std::vector<Tensor> small_;
  std::vector<Tensor> large_;
};

}  // namespace weft

#endif  // WEFT_RUNTIME_MACHINE_TENSOR_RECYCLER_H_
