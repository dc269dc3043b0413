// A thread whose stack has a chosen size, whatever `ulimit -s` says.

#ifndef WEFT_RUNTIME_SYSTEM_THREAD_H_
#define WEFT_RUNTIME_SYSTEM_THREAD_H_

#include <pthread.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

namespace weft {

class Thread {
 public:
  // Null if the system refuses. `work` must not throw.
  static std::unique_ptr<Thread> Start(size_t stack_bytes,
                                       std::function<void()> work);

  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  // Waits for the work to end.
  ~Thread();

 private:
  explicit Thread(std::function<void()> work) : work_(std::move(work)) {}

  std::function<void()> work_;
  pthread_t handle_ = {};
  bool is_started_ = false;
};

}  // namespace weft

#endif  // WEFT_RUNTIME_SYSTEM_THREAD_H_
