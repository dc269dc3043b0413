#include "runtime/machine/tensor_recycler.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "runtime/status_macros.h"

namespace weft {
namespace {

constexpr int64_t kLeastLargeBytes = int64_t{64} << 10;
constexpr int64_t kMostBytes = int64_t{64} << 20;
constexpr size_t kMostLargeBlocks = 8;
constexpr size_t kMostSmallBlocks = 32;

}  // namespace

absl::StatusOr<Tensor> TensorRecycler::Allocate(DType dtype, Extents shape) {
  WEFT_ASSIGN_OR_RETURN(const int64_t bytes, CheckedByteSize(dtype, shape));
  if (bytes > kMostBytes) return Tensor::Allocate(dtype, shape);
  std::vector<Tensor>& blocks = bytes < kLeastLargeBytes ? small_ : large_;
  auto found = std::ranges::find_if(blocks, [&](const Tensor& block) {
    return block.byte_size() == bytes && block.owner().use_count() == 1;
  });
  if (found == blocks.end()) {
    if (blocks.size() ==
        (&blocks == &small_ ? kMostSmallBlocks : kMostLargeBlocks))
      blocks.erase(blocks.begin());
    WEFT_ASSIGN_OR_RETURN(Tensor block, Tensor::Allocate(dtype, shape));
    found = blocks.insert(blocks.end(), std::move(block));
  }
  // The last borrower may have been another thread.
  std::atomic_thread_fence(std::memory_order_acquire);
  return Tensor::Wrap(dtype, shape, found->data(), found->owner());
}

absl::StatusOr<Tensor> TensorRecycler::Clone(const Tensor& tensor) {
  WEFT_ASSIGN_OR_RETURN(Tensor clone, Allocate(tensor.dtype(), tensor.shape()));
  if (tensor.size() > 0)
    std::memcpy(clone.data(), tensor.data(), tensor.byte_size());
  return clone;
}

}  // namespace weft
