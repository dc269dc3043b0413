#include "ir/nodes/node_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <mutex>
#include <new>
#include <queue>
#include <span>
#include <utility>
#include <vector>

namespace weft {
namespace {

// AddressSanitizer must see each node's life, so it gets no pool.
constexpr size_t kLargestPooledBytes =
    __has_feature(address_sanitizer) ? 0 : 128;
constexpr size_t kSizeClasses = (kLargestPooledBytes / 8) + 1;
constexpr size_t kChunkBytes = size_t{16} << 10;
// Chunks are cut from slabs, each the size of a huge page.
constexpr size_t kSlabBytes = size_t{2} << 20;
// The pool takes small pages up to this size, so that a small module stays so.
constexpr size_t kSmallPoolBytes = 2 * kSlabBytes;
constexpr size_t kLeastRefill = 128;
constexpr size_t kCacheCapacity = 1024;
constexpr size_t kSmallestNodeBytes = 24;
static_assert(kLeastRefill + (kChunkBytes / kSmallestNodeBytes) <=
              kCacheCapacity);

// The header of a run of blocks of one size.
struct Chunk {
  static Chunk* Of(void* block) {
    return reinterpret_cast<Chunk*>(static_cast<char*>(block) -
                                    OffsetOf(block));
  }
  static size_t OffsetOf(void* block) {
    return reinterpret_cast<uintptr_t>(block) % kChunkBytes;
  }

  // A bit for every 8 bytes, set where a block starts that the depot holds.
  std::array<uint64_t, kChunkBytes / 8 / 64> free = {};
  bool has_free = false;
};

char* MapSlab(bool is_huge) {
  void* const mapped = mmap(nullptr, 2 * kSlabBytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  // The highest aligned slab tends to adjoin the last, and joins its mapping.
  const size_t excess = reinterpret_cast<uintptr_t>(mapped) % kSlabBytes;
  char* const slab = static_cast<char*>(mapped) + kSlabBytes - excess;
  munmap(mapped, kSlabBytes - excess);
  if (excess > 0) munmap(slab + kSlabBytes, excess);
  // Faulting in small pages costs more than building the nodes in them.
  if (is_huge) madvise(slab, kSlabBytes, MADV_HUGEPAGE);
  return slab;
}

// Holds the free blocks of all threads, and hands them out by address. In the
// order of freeing, each new tree would lie more scattered than the last.
class Depot {
 public:
  static Depot& Get() {
    static auto* const depot = new Depot;
    return *depot;
  }

  void Give(size_t bytes, std::span<void* const> blocks) {
    const std::scoped_lock lock(mutex_);
    for (void* const block : blocks) {
      Chunk* const chunk = Chunk::Of(block);
      const size_t bit = Chunk::OffsetOf(block) / 8;
      chunk->free[bit / 64] |= uint64_t{1} << (bit % 64);
      if (!std::exchange(chunk->has_free, true)) chunks_[bytes / 8].push(chunk);
    }
  }

  // Writes blocks from `first` on, and returns their end.
  void** Take(size_t bytes, void** first) {
    const std::scoped_lock lock(mutex_);
    Chunks& chunks = chunks_[bytes / 8];
    void** out = first;
    if (chunks.empty()) {
      char* const base = NewChunk();
      new (base) Chunk;
      for (size_t at = sizeof(Chunk); at + bytes <= kChunkBytes; at += bytes) {
        *out++ = base + at;
      }
    }
    for (; !chunks.empty() && out < first + kLeastRefill; chunks.pop()) {
      Chunk* const chunk = chunks.top();
      chunk->has_free = false;
      char* base = reinterpret_cast<char*>(chunk);
      for (uint64_t& word : chunk->free) {
        for (uint64_t bits = std::exchange(word, 0); bits != 0;
             bits &= bits - 1) {
          *out++ = base + (ptrdiff_t{8} * std::countr_zero(bits));
        }
        base += ptrdiff_t{8} * 64;
      }
    }
    return out;
  }

  size_t pooled_bytes() {
    const std::scoped_lock lock(mutex_);
    return pooled_bytes_;
  }

 private:
  using Chunks =
      std::priority_queue<Chunk*, std::vector<Chunk*>, std::greater<>>;

  char* NewChunk() {
    const size_t offset = pooled_bytes_ % kSlabBytes;
    if (offset == 0) slab_ = MapSlab(pooled_bytes_ >= kSmallPoolBytes);
    pooled_bytes_ += kChunkBytes;
    return slab_ + offset;
  }

  std::mutex mutex_;
  char* slab_ = nullptr;
  size_t pooled_bytes_ = 0;
  std::array<Chunks, kSizeClasses> chunks_;
};

// A thread's stack of free blocks. Links inside the blocks would make each
// allocation wait for a load from cold memory.
struct Cache {
  void** bottom = nullptr;
  void** top = nullptr;
  void** limit = nullptr;
};

constinit thread_local std::array<Cache, kSizeClasses> caches;
constinit thread_local uint64_t allocation_count = 0;

struct ReturnAtThreadExit {
  ~ReturnAtThreadExit() {
    for (size_t i = 0; i < kSizeClasses; ++i) {
      const Cache cache = std::exchange(caches[i], {});
      Depot::Get().Give(i * 8, {cache.bottom, cache.top});
      delete[] cache.bottom;
    }
  }
};

void Open(Cache& cache) {
  static thread_local const ReturnAtThreadExit at_exit;
  cache.top = cache.bottom = new void*[kCacheCapacity];
  cache.limit = cache.bottom + kCacheCapacity;
}

[[gnu::noinline]] void Refill(Cache& cache, size_t bytes) {
  if (cache.bottom == nullptr) Open(cache);
  cache.top = Depot::Get().Take(bytes, cache.bottom);
  std::reverse(cache.bottom, cache.top);
}

// Half stays, to keep work that hovers around the limit away from the depot.
[[gnu::noinline]] void Spill(Cache& cache, size_t bytes) {
  if (cache.bottom == nullptr) return Open(cache);
  void** const middle = cache.bottom + (kCacheCapacity / 2);
  Depot::Get().Give(bytes, {cache.bottom, middle});
  cache.top = std::copy(middle, cache.top, cache.bottom);
}

}  // namespace

uint64_t NodeAllocationCount() { return allocation_count; }

size_t NodePoolBytes() { return Depot::Get().pooled_bytes(); }

void* internal::AllocateNodeMemory(size_t bytes) {
  ++allocation_count;
  if (bytes > kLargestPooledBytes) return operator new(bytes);
  Cache& cache = caches[bytes / 8];
  if (cache.top == cache.bottom) Refill(cache, bytes);
  void* const block = *--cache.top;
  // The blocks that follow are likely to be handed out next.
  __builtin_prefetch(
      reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(block) + 2048),
      /*rw=*/1);
  return block;
}

void internal::FreeNodeMemory(void* block, size_t bytes) {
  if (bytes > kLargestPooledBytes) {
    operator delete(block);
    return;
  }
  Cache& cache = caches[bytes / 8];
  if (cache.top == cache.limit) Spill(cache, bytes);
  *cache.top++ = block;
}

}  // namespace weft
