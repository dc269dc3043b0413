#include "runtime/machine/scratch.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "runtime/system/pages.h"
#include "runtime/tensor.h"

namespace weft {

int64_t WithHeadroom(int64_t bytes) {
  constexpr int64_t kMostSpare = int64_t{16} << 20;
  const auto power = static_cast<int64_t>(std::bit_ceil<uint64_t>(bytes));
  return std::min({power, bytes + kMostSpare, kMaxTensorBytes});
}

void Scratch::Deallocate::operator()(void* data) const { std::free(data); }

size_t Scratch::Enter(size_t sites) {
  const size_t frame = sites_.size();
  sites_.resize(frame + sites);
  return frame;
}

void Scratch::Leave(size_t frame) {
  while (sites_.size() > frame) {
    Free(sites_.size() - 1);
    sites_.pop_back();
  }
}

void* Scratch::Allocate(size_t site, int64_t bytes) {
  Block& block = sites_[site].block;
  if (block.data && block.bytes >= bytes) return block.data.get();
  Free(site);
  const auto fit = std::ranges::lower_bound(kept_, bytes, {}, &Block::bytes);
  if (fit != kept_.end()) {
    block = std::move(*fit);
    kept_.erase(fit);
    return block.data.get();
  }
  // The new block replaces one that is too small, so there are never more
  // blocks than were once in use together.
  if (!kept_.empty()) {
    kept_.pop_back();
    bytes = WithHeadroom(bytes);
  }
  const int64_t lines = (bytes + kTensorAlignment - 1) / kTensorAlignment;
  block.bytes = std::max<int64_t>(lines, 1) * kTensorAlignment;
  block.data.reset(std::aligned_alloc(kTensorAlignment, block.bytes));
  if (block.data) PreferHugePages(block.data.get(), block.bytes);
  return block.data.get();
}

void Scratch::Adopt(size_t site, Foreign memory) {
  sites_[site].foreign = std::move(memory);
}

void Scratch::Free(size_t site) {
  sites_[site].foreign.reset();
  Block& block = sites_[site].block;
  if (!block.data) return;
  const auto place =
      std::ranges::upper_bound(kept_, block.bytes, {}, &Block::bytes);
  kept_.insert(place, std::move(block));
}

int64_t Scratch::reserved_bytes() const {
  int64_t total = 0;
  for (const Block& block : kept_) total += block.bytes;
  for (const Site& site : sites_) {
    if (site.block.data) total += site.block.bytes;
  }
  return total;
}

}  // namespace weft
