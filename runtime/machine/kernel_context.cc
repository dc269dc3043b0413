#include "runtime/machine/kernel_context.h"

#include <chrono>
#include <cstddef>
#include <limits>
#include <mutex>

namespace weft {

// The workers read it, so it shares no cache line with the caller's stack.
struct alignas(KernelContext) KernelContext::Loop {
  static constexpr int64_t kNoFailure = std::numeric_limits<int64_t>::max();

  void Run(int64_t begin, int64_t end) {
    // Earlier ranges still run, since one of them may fail too.
    if (begin > first_failure.load(std::memory_order_relaxed)) return;
    KernelContext& worker = owner.ClaimWorker();
    worker.call_depth_ = owner.call_depth_;
    if (worker.FailIfCancelled() || task(closure, &worker, begin, end) != 0) {
      const std::lock_guard lock(mutex);
      if (begin < first_failure) {
        first_failure = begin;
        owner.Fail(worker.TakeError());
      }
    }
    worker.busy_.store(false, std::memory_order_release);
  }

  KernelContext& owner;
  Task task;
  void* closure;
  std::atomic<int64_t> first_failure = kNoFailure;
  std::mutex mutex = {};
};

KernelContext::KernelContext(ThreadPool* pool) : pool_(pool) {
  if (pool == nullptr || pool->size() == 1) return;
  for (int i = 0; i < pool->size(); ++i) {
    workers_.push_back(std::make_unique<KernelContext>(nullptr));
    workers_.back()->cancellation_ = cancellation_;
  }
}

KernelContext& KernelContext::ClaimWorker() {
  // A thread goes back to the worker that it had, whose scratch is in its
  // cache.
  static thread_local size_t preferred = 0;
  while (true) {
    preferred %= workers_.size();
    KernelContext& worker = *workers_[preferred];
    if (!worker.busy_.exchange(true, std::memory_order_acquire)) return worker;
    ++preferred;
  }
}

bool KernelContext::RehearseLoop(int64_t count, Task task, void* closure) {
  using Clock = std::chrono::steady_clock;
  const Rehearsal* const rehearsal = std::exchange(rehearsal_, nullptr);
  const Clock::time_point begin = Clock::now();
  const bool succeeded = task(closure, this, 0, count) == 0;
  rehearsal->on_loop(
      count, std::chrono::duration<double>(Clock::now() - begin).count());
  rehearsal_ = rehearsal;
  return succeeded;
}

bool KernelContext::ParallelFor(int64_t count, Task task, void* closure) {
  if (count <= 0) return true;
  if (FailIfCancelled()) return false;
  if (rehearsal_ != nullptr && count > 1)
    return RehearseLoop(count, task, closure);
  // A lone iteration keeps the pool, for the loops of kernels that it calls.
  if (count == 1 || workers_.empty()) return task(closure, this, 0, count) == 0;
  Loop loop = {.owner = *this, .task = task, .closure = closure};
  pool_->ParallelFor(
      count,
      [](void* shared, int64_t begin, int64_t end) {
        static_cast<Loop*>(shared)->Run(begin, end);
      },
      &loop);
  return loop.first_failure == Loop::kNoFailure;
}

}  // namespace weft
