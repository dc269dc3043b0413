#include "ir/stack.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <boost/context/detail/fcontext.hpp>
#include <cstddef>
#include <exception>
#include <memory>
#include <new>
#include <vector>

#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#endif
#if __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
#endif

namespace weft::internal {
namespace {

namespace context = boost::context::detail;

constexpr size_t kSegmentBytes = size_t{16} << 20;
constexpr size_t kReserveBytes = size_t{112} << 10;
constexpr size_t kGuardBytes = 4096;
constexpr size_t kKeptSegments = 16;

class Segment {
 public:
  Segment()
      : base_(static_cast<char*>(mmap(nullptr, kSegmentBytes,
                                      PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    if (base_ == MAP_FAILED) throw std::bad_alloc();
    mprotect(base_, kGuardBytes, PROT_NONE);
    // Faulting in small pages would be most of the cost of deep recursion.
    madvise(base_, kSegmentBytes, MADV_HUGEPAGE);
  }
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;
  ~Segment() { munmap(base_, kSegmentBytes); }

  char* base() const { return base_; }
  // Lets the kernel take the pages if it runs short, and keeps them otherwise.
  void Offer() const {
    madvise(base_ + kGuardBytes, kSegmentBytes - kGuardBytes, MADV_FREE);
  }

 private:
  char* base_;
};

// Faulting a fresh segment in costs more than the frames that it holds, so
// segments serve one recursion after another.
thread_local std::vector<std::unique_ptr<Segment>> segments;
thread_local size_t segments_in_use = 0;
thread_local size_t segments_touched = 0;

// For when the recursion is back on the thread's own stack.
void RetireSegments() {
  segments.resize(std::min(segments.size(), kKeptSegments));
  const size_t touched =
      std::min(std::exchange(segments_touched, 0), segments.size());
  // Work near the end of the thread's stack enters the first one too often.
  for (size_t i = 1; i < touched; ++i) segments[i]->Offer();
}

struct Job {
  void (*function)(void*);
  void* argument;
  std::exception_ptr exception;
};

// Exceptions cannot unwind across a switch, so they are carried over it.
void RunJob(Job& job) noexcept {
  try {
    job.function(job.argument);
  } catch (...) {
    job.exception = std::current_exception();
  }
}

// Never returns, so the sanitizers must not count it as entered.
[[clang::disable_sanitizer_instrumentation]] void EnterSegment(
    context::transfer_t from) {
#if __has_feature(address_sanitizer)
  const void* caller_bottom = nullptr;
  size_t caller_size = 0;
  __sanitizer_finish_switch_fiber(nullptr, &caller_bottom, &caller_size);
#endif
  RunJob(*static_cast<Job*>(from.data));
#if __has_feature(address_sanitizer)
  __sanitizer_start_switch_fiber(nullptr, caller_bottom, caller_size);
#endif
  context::jump_fcontext(from.fctx, nullptr);
}

void RunOn(const Segment& segment, Job& job) {
  const context::fcontext_t entry = context::make_fcontext(
      segment.base() + kSegmentBytes, kSegmentBytes, EnterSegment);
#if __has_feature(address_sanitizer)
  void* fake_stack = nullptr;
  __sanitizer_start_switch_fiber(&fake_stack, segment.base(), kSegmentBytes);
#endif
#if __has_feature(thread_sanitizer)
  void* const caller = __tsan_get_current_fiber();
  void* const fiber = __tsan_create_fiber(0);
  __tsan_switch_to_fiber(fiber, 0);
#endif
  context::jump_fcontext(entry, &job);
#if __has_feature(thread_sanitizer)
  __tsan_switch_to_fiber(caller, 0);
  __tsan_destroy_fiber(fiber);
#endif
#if __has_feature(address_sanitizer)
  __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
#endif
}

uintptr_t LowestAddressOfThreadStack() {
  pthread_attr_t attributes;
  void* lowest = nullptr;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) {
    // With no known bound, treat the stack as full.
    return reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  }
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<uintptr_t>(lowest);
}

}  // namespace

void RunWithFreshStack(void (*function)(void*), void* argument) {
  if (stack_limit == UINTPTR_MAX) {
    stack_limit = LowestAddressOfThreadStack() + kReserveBytes;
    if (reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) > stack_limit) {
      function(argument);
      return;
    }
  }
  if (segments_in_use == segments.size()) {
    segments.push_back(std::make_unique<Segment>());
  }
  const Segment& segment = *segments[segments_in_use++];
  segments_touched = std::max(segments_touched, segments_in_use);
  const uintptr_t outer_limit = std::exchange(
      stack_limit, reinterpret_cast<uintptr_t>(segment.base()) + kReserveBytes);
  Job job{function, argument, nullptr};
  RunOn(segment, job);
  stack_limit = outer_limit;
  if (--segments_in_use == 0) RetireSegments();
  if (job.exception) std::rethrow_exception(job.exception);
}

}  // namespace weft::internal
