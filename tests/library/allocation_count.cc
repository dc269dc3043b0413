#include "tests/library/allocation_count.h"

#include <atomic>
#include <cstddef>

namespace {

std::atomic<int64_t> count = 0;

}  // namespace

// glibc lets a program replace these, and keeps its own under other names.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

void* __libc_malloc(size_t size);
void* __libc_memalign(size_t alignment, size_t size);

void* malloc(size_t size) {
  ++count;
  return __libc_malloc(size);
}

void* aligned_alloc(size_t alignment, size_t size) {
  ++count;
  return __libc_memalign(alignment, size);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

int64_t weft::AllocationCount() { return count; }
