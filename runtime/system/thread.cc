#include "runtime/system/thread.h"

namespace weft {

std::unique_ptr<Thread> Thread::Start(size_t stack_bytes,
                                      std::function<void()> work) {
  std::unique_ptr<Thread> thread(new Thread(std::move(work)));
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  const auto run = [](void* self) -> void* {
    static_cast<Thread*>(self)->work_();
    return nullptr;
  };
  thread->is_started_ =
      pthread_create(&thread->handle_, &attributes, run, thread.get()) == 0;
  pthread_attr_destroy(&attributes);
  if (!thread->is_started_) return nullptr;
  return thread;
}

Thread::~Thread() {
  if (is_started_) pthread_join(handle_, nullptr);
}

}  // namespace weft
