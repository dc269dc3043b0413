#include "runtime/tensor_recycler.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "runtime/status_macros.h"

namespace weft {
namespace {

constexpr int64_t kLeastBytes = int64_t{64} << 10;
constexpr int64_t kMostBytes = int64_t{64} << 20;
constexpr size_t kMostBlocks = 8;

}  // namespace

struct TensorRecycler::Block {
  Tensor memory;
  std::atomic<bool> is_lent = false;
};

absl::StatusOr<Tensor> TensorRecycler::Allocate(DType dtype,
                                                std::vector<int64_t> shape) {
  WEFT_ASSIGN_OR_RETURN(const int64_t bytes, CheckedByteSize(dtype, shape));
  if (bytes < kLeastBytes || bytes > kMostBytes)
    return Tensor::Allocate(dtype, std::move(shape));
  auto found =
      std::ranges::find_if(blocks_, [&](const std::shared_ptr<Block>& block) {
        return block->memory.byte_size() == bytes && !block->is_lent;
      });
  if (found == blocks_.end()) {
    if (blocks_.size() == kMostBlocks) blocks_.erase(blocks_.begin());
    WEFT_ASSIGN_OR_RETURN(Tensor memory, Tensor::Allocate(dtype, shape));
    found = blocks_.insert(blocks_.end(), std::make_shared<Block>());
    (*found)->memory = std::move(memory);
  }
  const std::shared_ptr<Block> block = *found;
  block->is_lent = true;
  void* const data = block->memory.data();
  return Tensor::Wrap(dtype, std::move(shape), data,
                      std::shared_ptr<void>(data, [block](void* /*data*/) {
                        block->is_lent = false;
                      }));
}

absl::StatusOr<Tensor> TensorRecycler::Clone(const Tensor& tensor) {
  WEFT_ASSIGN_OR_RETURN(Tensor clone, Allocate(tensor.dtype(), tensor.shape()));
  if (tensor.size() > 0)
    std::memcpy(clone.data(), tensor.data(), tensor.byte_size());
  return clone;
}

}  // namespace weft
