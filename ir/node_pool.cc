#include "ir/node_pool.h"

#include <array>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

namespace weft {
namespace {

// AddressSanitizer must see each node's life, so it gets no pool.
constexpr size_t kLargestPooledBytes =
    __has_feature(address_sanitizer) ? 0 : 128;
constexpr size_t kSizeClasses = (kLargestPooledBytes / 8) + 1;
constexpr size_t kBlocksPerBatch = 1024;

struct FreeBlock {
  FreeBlock* next;
};

struct Batch {
  FreeBlock* head = nullptr;
  size_t size = 0;

  void Push(void* block) {
    head = new (block) FreeBlock{head};
    ++size;
  }
  void* Pop() {
    --size;
    return std::exchange(head, head->next);
  }
};

// Full batches pass through here, so that memory freed by one thread serves
// the others.
class Depot {
 public:
  static Depot& Get() {
    static auto* const depot = new Depot;
    return *depot;
  }

  void Give(size_t bytes, Batch batch) {
    if (batch.size == 0) return;
    const std::scoped_lock lock(mutex_);
    batches_[bytes / 8].push_back(batch);
  }

  Batch Take(size_t bytes) {
    const std::scoped_lock lock(mutex_);
    std::vector<Batch>& batches = batches_[bytes / 8];
    Batch batch;
    if (!batches.empty()) {
      batch = batches.back();
      batches.pop_back();
      return batch;
    }
    char* const chunk =
        static_cast<char*>(operator new(bytes * kBlocksPerBatch));
    for (size_t i = kBlocksPerBatch; i-- > 0;) batch.Push(chunk + (i * bytes));
    return batch;
  }

 private:
  std::mutex mutex_;
  std::array<std::vector<Batch>, kSizeClasses> batches_;
};

// The spare keeps work that hovers around a batch's edge away from the depot.
struct FreeList {
  Batch active;
  Batch spare;
};

constinit thread_local std::array<FreeList, kSizeClasses> free_lists;
constinit thread_local uint64_t allocation_count = 0;

struct ReturnAtThreadExit {
  ~ReturnAtThreadExit() {
    for (size_t i = 0; i < kSizeClasses; ++i) {
      Depot::Get().Give(i * 8, std::exchange(free_lists[i].active, {}));
      Depot::Get().Give(i * 8, std::exchange(free_lists[i].spare, {}));
    }
  }
};

[[gnu::noinline]] void Refill(FreeList& list, size_t bytes) {
  static thread_local const ReturnAtThreadExit at_exit;
  list.active = list.spare.size > 0 ? std::exchange(list.spare, {})
                                    : Depot::Get().Take(bytes);
}

[[gnu::noinline]] void Spill(FreeList& list, size_t bytes) {
  Depot::Get().Give(bytes, list.spare);
  list.spare = std::exchange(list.active, {});
}

}  // namespace

uint64_t NodeAllocationCount() { return allocation_count; }

void* internal::AllocateNodeMemory(size_t bytes) {
  ++allocation_count;
  if (bytes > kLargestPooledBytes) return operator new(bytes);
  FreeList& list = free_lists[bytes / 8];
  if (list.active.size == 0) Refill(list, bytes);
  return list.active.Pop();
}

void internal::FreeNodeMemory(void* block, size_t bytes) {
  if (bytes > kLargestPooledBytes) {
    operator delete(block);
    return;
  }
  FreeList& list = free_lists[bytes / 8];
  if (list.active.size == kBlocksPerBatch) Spill(list, bytes);
  list.active.Push(block);
}

}  // namespace weft
