// Room for deep recursion, on other threads where the caller's stack lacks it.

#ifndef WEFT_RUNTIME_SYSTEM_LARGE_STACK_H_
#define WEFT_RUNTIME_SYSTEM_LARGE_STACK_H_

#include <cstddef>
#include <functional>

#include "absl/status/status.h"

namespace weft {

// How many bytes of this thread's stack are unused.
size_t StackRoom();

// Calls `work` on at least one and at most `count` threads at once, each with
// `bytes` of stack to spare. The caller is one of them if it has that much.
// Passes on an error or an exception of any.
absl::Status CallOnThreads(size_t count, size_t bytes,
                           const std::function<absl::Status()>& work);

// Calls `work` here if `bytes` of this stack are unused, or else on a new
// thread.
template <class Work>
absl::Status CallWithStackRoom(size_t bytes, Work work) {
  return StackRoom() >= bytes ? work() : CallOnThreads(1, bytes, work);
}

}  // namespace weft

#endif  // WEFT_RUNTIME_SYSTEM_LARGE_STACK_H_
