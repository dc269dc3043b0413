#include "runtime/large_stack.h"

#include <pthread.h>

#include <cstdint>
#include <exception>
#include <vector>

namespace weft {
namespace {

constexpr size_t kLargeStackBytes = size_t{512} << 20;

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

}  // namespace

absl::Status RunOnLargeStacks(size_t count, std::function<void()> work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kLargeStackBytes);
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  std::vector<pthread_t> threads;
  pthread_t thread;
  while (threads.size() < count &&
         pthread_create(&thread, &attributes, run, &work) == 0) {
    threads.push_back(thread);
  }
  pthread_attr_destroy(&attributes);
  for (const pthread_t started : threads) pthread_join(started, nullptr);
  return threads.empty() ? absl::ResourceExhaustedError("cannot start a thread")
                         : absl::OkStatus();
}

absl::Status CallOnLargeStack(const std::function<absl::Status()>& work) {
  absl::Status status;
  std::exception_ptr thrown;
  const absl::Status started = RunOnLargeStacks(1, [&] {
    try {
      status = work();
    } catch (...) {
      thrown = std::current_exception();
    }
  });
  if (thrown) std::rethrow_exception(thrown);
  return started.ok() ? status : started;
}

size_t StackRoom() {
  static thread_local const StackBounds bounds;
  const size_t room = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) -
                      reinterpret_cast<uintptr_t>(bounds.lowest);
  // Nothing is known of a coroutine's stack.
  return room <= bounds.size ? room : 0;
}

}  // namespace weft
