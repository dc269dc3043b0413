// Runs the parallel loops of compiled kernels.

#ifndef WEFT_RUNTIME_SYSTEM_THREAD_POOL_H_
#define WEFT_RUNTIME_SYSTEM_THREAD_POOL_H_

#include <cstdint>
#include <memory>

namespace weft {

// Workers spin briefly after a loop, since the next kernel usually follows at
// once, and then sleep. In a child of `fork`, the first loop starts new ones.
class ThreadPool {
 public:
  // Runs iterations [begin, end). It must not throw.
  using Task = void (*)(void* closure, int64_t begin, int64_t end);

  // `threads` counts the caller of ParallelFor, so a pool of one starts none.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // At least one. Fewer than were asked for if the system refused more, or
  // if they would use up a limited address space.
  int size() const;

  // Calls `task` on non-empty ranges that partition [0, count), and returns
  // when all are done. Each thread starts on its own contiguous share, then
  // helps with the others'. A pool of one, or one that is already running a
  // loop, makes a single call in the caller. Allocates nothing.
  void ParallelFor(int64_t count, Task task, void* closure);

 private:
  class Team;
  std::unique_ptr<Team> team_;
};

// The number of CPUs that this process may use, by its affinity mask and by its
// control groups' quotas.
int DefaultThreadCount();

}  // namespace weft

#endif  // WEFT_RUNTIME_SYSTEM_THREAD_POOL_H_
