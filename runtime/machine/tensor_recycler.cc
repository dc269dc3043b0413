#include "runtime/machine/tensor_recycler.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <utility>

#include "runtime/status_macros.h"

namespace weft {
namespace {

constexpr int64_t kLeastLargeBytes = int64_t{64} << 10;
constexpr int64_t kMostBytes = int64_t{64} << 20;
// These bound each list. A decoder has two results for each layer.
constexpr size_t kMostBlocks = 256;
constexpr int64_t kMostKeptBytes = int64_t{256} << 20;
// Blocks that the last call did not use are kept up to these counts, in case
// their sizes return.
constexpr int64_t kFewLargeBlocks = 8;
constexpr int64_t kFewSmallBlocks = 32;

// Up to an eighth more, so that a result that grows a little still fits.
int64_t BlockBytesFor(int64_t bytes) {
  if (bytes < kLeastLargeBytes) return bytes;
  const auto step = static_cast<int64_t>(std::bit_floor<uint64_t>(bytes) / 8);
  return (bytes + step - 1) / step * step;
}

}  // namespace

void TensorRecycler::MakeRoom(std::vector<Block>& blocks, int64_t bytes) const {
  int64_t surplus =
      std::ssize(blocks) -
      (bytes < kLeastLargeBytes ? kFewSmallBlocks : kFewLargeBlocks);
  std::erase_if(blocks, [&](const Block& block) {
    return block.last_call < call_ - 1 && surplus-- >= 0;
  });
  for (const Block& block : blocks) bytes += block.memory.byte_size();
  while (blocks.size() >= kMostBlocks || bytes > kMostKeptBytes) {
    bytes -= blocks.front().memory.byte_size();
    blocks.erase(blocks.begin());
  }
}

absl::StatusOr<Tensor> TensorRecycler::Allocate(DType dtype, Extents shape) {
  WEFT_ASSIGN_OR_RETURN(const int64_t needed, CheckedByteSize(dtype, shape));
  if (needed > kMostBytes) return Tensor::Allocate(dtype, shape);
  const int64_t bytes = BlockBytesFor(needed);
  std::vector<Block>& blocks = bytes < kLeastLargeBytes ? small_ : large_;
  auto found = std::ranges::find_if(blocks, [&](const Block& block) {
    return block.memory.owner().use_count() == 1 &&
           block.memory.byte_size() == bytes;
  });
  if (found == blocks.end()) {
    MakeRoom(blocks, bytes);
    WEFT_ASSIGN_OR_RETURN(Tensor memory, Tensor::Allocate(DType::kU8, {bytes}));
    found = blocks.insert(blocks.end(), {std::move(memory), call_});
  }
  found->last_call = call_;
  // The last borrower may have been another thread.
  std::atomic_thread_fence(std::memory_order_acquire);
  return Tensor::Wrap(dtype, shape, found->memory.data(),
                      found->memory.owner());
}

bool TensorRecycler::IsOfThisCall(const Tensor& tensor) const {
  return std::ranges::any_of(
      tensor.byte_size() < kLeastLargeBytes ? small_ : large_,
      [&](const Block& block) {
        return block.last_call == call_ && block.memory.data() == tensor.data();
      });
}

Tensor TensorRecycler::Adopt(size_t position, const Tensor& donated) {
  while (donations_.size() <= position)
    donations_.push_back(std::make_shared<bool>());
  return Tensor::Wrap(donated.dtype(), donated.shape(), donated.data(),
                      donations_[position]);
}

// An argument or a constant has no owner, or else another handle outside the
// call.
bool TensorRecycler::IsUnshared(const Tensor& tensor) const {
  const std::shared_ptr<const void>& owner = tensor.owner();
  if (owner.use_count() != 2) return owner.use_count() == 1;
  const auto lends = [&](const Block& block) {
    return block.memory.owner() == owner;
  };
  return std::ranges::count(donations_, owner) > 0 ||
         std::ranges::any_of(small_, lends) ||
         std::ranges::any_of(large_, lends);
}

absl::StatusOr<Tensor> TensorRecycler::Clone(const Tensor& tensor) {
  WEFT_ASSIGN_OR_RETURN(Tensor clone, Allocate(tensor.dtype(), tensor.shape()));
  if (tensor.size() > 0)
    std::memcpy(clone.data(), tensor.data(), tensor.byte_size());
  return clone;
}

}  // namespace weft
