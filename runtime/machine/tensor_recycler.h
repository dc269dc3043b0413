// Gives a call's results the memory of earlier results that their owner has
// dropped. malloc hands such blocks back to the system, and each call would
// then spend as long on page faults as a stencil does on its work.

#ifndef WEFT_RUNTIME_MACHINE_TENSOR_RECYCLER_H_
#define WEFT_RUNTIME_MACHINE_TENSOR_RECYCLER_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/tensor.h"

namespace weft {

// For one thread at a time. Its tensors may go to any thread, and outlive it.
class TensorRecycler {
 public:
  void BeginCall() { ++call_; }
  absl::StatusOr<Tensor> Allocate(DType dtype, Extents shape);
  absl::StatusOr<Tensor> Clone(const Tensor& tensor);
  // True only if `tensor` was allocated here since `BeginCall`.
  bool IsOfThisCall(const Tensor& tensor) const;

  // A handle to memory that the caller has donated, as its argument `position`.
  Tensor Adopt(size_t position, const Tensor& donated);

  // True only if no other handle to the elements exists, and they may be
  // changed.
  bool IsUnshared(const Tensor& tensor) const;

 private:
  struct Block {
    // It is lent while it has another owner.
    Tensor memory;
    int64_t last_call;
  };

  void MakeRoom(std::vector<Block>& blocks, int64_t bytes) const;

  // The latest is last.
  std::vector<Block> small_;
  std::vector<Block> large_;
  // They own nothing, and count the handles to donated memory.
  std::vector<std::shared_ptr<const void>> donations_;
  int64_t call_ = 0;
};

}  // namespace weft

#endif  // WEFT_RUNTIME_MACHINE_TENSOR_RECYCLER_H_
