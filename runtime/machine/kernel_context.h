// How compiled kernels are called, and what they need while they run: threads,
// scratch memory and a place for an error.

#ifndef WEFT_RUNTIME_MACHINE_KERNEL_CONTEXT_H_
#define WEFT_RUNTIME_MACHINE_KERNEL_CONTEXT_H_

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "runtime/cancellation.h"
#include "runtime/machine/scratch.h"
#include "runtime/rehearsal.h"
#include "runtime/system/thread_pool.h"

namespace weft {

// A buffer or a handle is its pointer. A scalar is held as `Scalar` holds it.
union KernelSlot {
  void* pointer;
  int64_t i;
  double f;
};

class KernelContext;

// The slots are the signature's symbols, then its parameters, then one for each
// scalar of the return value, with tuples and vectors flattened in order. The
// caller has checked shapes and overlaps. Returns 0, or else leaves an error in
// the context.
using KernelFunction = int32_t (*)(KernelSlot* slots, KernelContext* context);

// Serves one call at a time. Keep it between calls, which then reuse its
// memory. Each thread has one, and so it keeps to cache lines of its own.
class alignas(128) KernelContext {
 public:
  // Runs iterations [begin, end) of a parallel loop, and returns as a kernel
  // does.
  using Task = int32_t (*)(void* closure, KernelContext* context, int64_t begin,
                           int64_t end);

  // With no pool, parallel loops run on the calling thread.
  explicit KernelContext(ThreadPool* pool);
  KernelContext(const KernelContext&) = delete;
  KernelContext& operator=(const KernelContext&) = delete;

  // Why the last kernel failed.
  absl::Status TakeError() { return std::exchange(error_, absl::OkStatus()); }

  // The contexts of a parallel loop share that of its caller.
  Cancellation& cancellation() { return *cancellation_; }

  // Null ends it.
  void Rehearse(const Rehearsal* rehearsal) { rehearsal_ = rehearsal; }

  // The rest is for compiled code.

  // How many threads would share a parallel loop that began now.
  int64_t thread_count() const {
    return rehearsal_ != nullptr ? rehearsal_->threads
                                 : std::max<int64_t>(1, std::ssize(workers_));
  }

  void Fail(absl::Status error) { error_ = std::move(error); }
  // Fails, and gives true, if the call has been cancelled.
  bool FailIfCancelled() {
    if (!cancellation_->is_requested()) return false;
    Fail(Cancellation::Error());
    return true;
  }
  Scratch& scratch() { return scratch_; }
  // The number of calls between kernels that are in progress.
  int& call_depth() { return call_depth_; }

  // Runs `task` over [0, count), each range with a context of its own. Returns
  // false with the error that a serial loop would have met first.
  bool ParallelFor(int64_t count, Task task, void* closure);

 private:
  struct Loop;

  // An idle one of `workers_`, which it marks busy.
  KernelContext& ClaimWorker();
  bool RehearseLoop(int64_t count, Task task, void* closure);

  ThreadPool* pool_;
  const Rehearsal* rehearsal_ = nullptr;
  Cancellation own_cancellation_;
  Cancellation* cancellation_ = &own_cancellation_;
  absl::Status error_;
  Scratch scratch_;
  int call_depth_ = 0;
  // One for each thread of the pool.
  std::vector<std::unique_ptr<KernelContext>> workers_;
  std::atomic<bool> busy_ = false;
};

}  // namespace weft

#endif  // WEFT_RUNTIME_MACHINE_KERNEL_CONTEXT_H_
