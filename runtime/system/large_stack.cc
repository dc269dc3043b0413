#include "runtime/system/large_stack.h"

#include <pthread.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/system/memory_limit.h"
#include "runtime/system/thread.h"

namespace weft {
namespace {

// Added to each new stack, so that a recursion that asks for a little room at
// each level seldom needs another thread.
constexpr size_t kSpareStackBytes = size_t{8} << 20;

struct StackBounds {
  StackBounds() {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
  }

  void* lowest = nullptr;
  size_t size = 0;
};

absl::Status CannotStartThread(size_t stack_bytes) {
  // The stack has a guard page, and is rounded up.
  if (MappableBytes() / 2 < stack_bytes)
    return OutOfMemoryError(
        absl::StrCat("a stack of ", stack_bytes >> 20, " MiB"));
  return absl::ResourceExhaustedError(absl::StrCat(
      "cannot start a thread with a stack of ", stack_bytes >> 20,
      " MiB: raise the limit on threads (`ulimit -u`, or the control group's "
      "`pids.max`), or free some memory"));
}

}  // namespace

absl::Status CallOnThreads(size_t count, size_t bytes,
                           const std::function<absl::Status()>& work) {
  struct Outcome {
    absl::Status status;
    std::exception_ptr thrown;
  };
  const size_t stack_bytes = bytes + kSpareStackBytes;
  std::vector<Outcome> outcomes(AffordableThreads(count, stack_bytes));
  const auto run = [&](size_t i) {
    try {
      outcomes[i].status = work();
    } catch (...) {
      outcomes[i].thrown = std::current_exception();
    }
  };
  const bool has_room = StackRoom() >= bytes;
  std::vector<std::unique_ptr<Thread>> threads;
  for (size_t i = has_room ? 1 : 0; i < outcomes.size(); ++i) {
    std::unique_ptr<Thread> thread =
        Thread::Start(stack_bytes, [&run, i] { run(i); });
    if (thread == nullptr) break;
    threads.push_back(std::move(thread));
  }
  if (!has_room && threads.empty()) return CannotStartThread(stack_bytes);
  if (has_room) run(0);
  threads.clear();
  absl::Status status;
  for (const Outcome& outcome : outcomes) {
    if (outcome.thrown) std::rethrow_exception(outcome.thrown);
    status.Update(outcome.status);
  }
  return status;
}

size_t StackRoom() {
  static thread_local const StackBounds bounds;
  const size_t room = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) -
                      reinterpret_cast<uintptr_t>(bounds.lowest);
  // Nothing is known of a coroutine's stack.
  return room <= bounds.size ? room : 0;
}

}  // namespace weft
