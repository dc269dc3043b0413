// Room for deep recursion, on threads of its own.

#ifndef WEFT_RUNTIME_LARGE_STACK_H_
#define WEFT_RUNTIME_LARGE_STACK_H_

#include <cstddef>
#include <functional>

#include "absl/status/status.h"

namespace weft {

// Calls `work` on at least one and at most `count` new threads, and waits.
// Their stacks cost only the pages that are touched.
absl::Status RunOnLargeStacks(size_t count, std::function<void()> work);

// How many bytes of this thread's stack are unused.
size_t StackRoom();

// Calls `work` on one new thread, and passes on what it throws.
absl::Status CallOnLargeStack(const std::function<absl::Status()>& work);

// Calls `work` here if `bytes` of this stack are unused, or else on a large
// one.
template <class Work>
absl::Status CallWithStackRoom(size_t bytes, Work work) {
  return StackRoom() >= bytes ? work() : CallOnLargeStack(work);
}

}  // namespace weft

#endif  // WEFT_RUNTIME_LARGE_STACK_H_
