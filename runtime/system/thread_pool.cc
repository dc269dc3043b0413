#include "runtime/system/thread_pool.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <climits>
#include <optional>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "runtime/system/cpu_quota.h"
#include "runtime/system/memory_limit.h"
#include "runtime/system/thread.h"

namespace weft {
namespace {

// Two cache lines, because the hardware prefetches them in pairs.
constexpr size_t kFalseSharingBytes = 128;

// The usual default, for the sake of external functions.
constexpr size_t kWorkerStackBytes = size_t{8} << 20;

// Longer than the gap between two kernels, and than waking a thread takes.
constexpr std::chrono::microseconds kSpinTime(300);

// A thread claims this fraction of what is left of a share. Chunks start long,
// which is cheap, and end short, so that threads finish together.
constexpr int64_t kChunksPerRemainder = 4;

void PauseCpu() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Lets threads wait for a condition on sequentially consistent atomics, and
// costs the thread that makes it true no system call unless one is asleep.
class alignas(kFalseSharingBytes) Signal {
 public:
  template <class Condition>
  void Await(Condition condition) {
    if (Spin(condition)) return;
    ++sleepers_;
    for (uint32_t seen = wakeups_; !condition(); seen = wakeups_) {
      Futex(FUTEX_WAIT_PRIVATE, seen);
    }
    --sleepers_;
  }

  // To be called after making the condition true.
  void Notify() {
    if (sleepers_ == 0) return;
    ++wakeups_;
    Futex(FUTEX_WAKE_PRIVATE, INT_MAX);
  }

 private:
  template <class Condition>
  static bool Spin(Condition condition) {
    using Clock = std::chrono::steady_clock;
    constexpr int kPausesPerYield = 512;
    std::optional<Clock::time_point> deadline;
    while (true) {
      for (int i = 0; i < kPausesPerYield; ++i) {
        if (condition()) return true;
        PauseCpu();
      }
      const Clock::time_point now = Clock::now();
      if (!deadline) deadline = now + kSpinTime;
      if (now > *deadline) return false;
      // The thread that is being waited for may need this very core.
      std::this_thread::yield();
    }
  }

  // std::atomic::wait in libstdc++ 12 can miss a notification.
  void Futex(int operation, uint32_t value) {
    syscall(SYS_futex, &wakeups_, operation, value, nullptr, nullptr, 0);
  }

  std::atomic<uint32_t> wakeups_ = 0;
  std::atomic<int> sleepers_ = 0;
};

// Grows in each child of `fork`, which has none of its parent's other threads.
int ForkCount() {
  static std::atomic<int> count = 0;
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { ++count; });
  return count.load(std::memory_order_relaxed);
}

// The iterations of one thread's share that nobody has claimed yet.
struct alignas(kFalseSharingBytes) Share {
  std::atomic<int64_t> next = 0;
  int64_t end = 0;
};

}  // namespace

// A loop is opened, worked on, and closed by its caller. A worker may join only
// while it is open, and the caller waits only for those that joined, so one
// that is slow to wake delays nobody.
class ThreadPool::Team {
 public:
  explicit Team(int threads) {
    const size_t affordable =
        AffordableThreads(std::max(threads, 1), kWorkerStackBytes);
    workers_.reserve(affordable);
    for (int index = 1; std::cmp_less(index, affordable); ++index) {
      std::unique_ptr<Thread> worker =
          Thread::Start(kWorkerStackBytes, [this, index] { RunWorker(index); });
      // Those that did start will do.
      if (worker == nullptr) break;
      workers_.push_back(std::move(worker));
    }
    shares_ = std::vector<Share>(workers_.size() + 1);
  }

  ~Team() {
    state_ |= kStopping;
    loop_opened_.Notify();
    workers_.clear();
  }

  int size() const { return static_cast<int>(shares_.size()); }

  bool is_from_parent() const { return forks_ != ForkCount(); }

  // Returns false, having done nothing, if another loop is running.
  bool TryRun(int64_t count, Task task, void* closure) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    task_ = task;
    closure_ = closure;
    DivideIntoShares(count);
    state_ += kNextLoop | kOpen;
    loop_opened_.Notify();

    Work(0);

    state_ -= kOpen;
    workers_left_.Await([this] { return (state_ & kJoinedMask) == 0; });
    busy_.store(false, std::memory_order_release);
    return true;
  }

 private:
  // The fields of `state_`, lowest first: how many workers are in the loop, two
  // flags, and the loop's serial number.
  static constexpr uint64_t kJoinedMask = (1 << 22) - 1;
  static constexpr uint64_t kOpen = 1 << 22;
  static constexpr uint64_t kStopping = 1 << 23;
  static constexpr uint64_t kNextLoop = 1 << 24;

  void DivideIntoShares(int64_t count) {
    const int64_t length = count / size();
    const int64_t longer_shares = count % size();
    int64_t begin = 0;
    for (int index = 0; index < size(); ++index) {
      shares_[index].next.store(begin, std::memory_order_relaxed);
      begin += length + (index < longer_shares ? 1 : 0);
      shares_[index].end = begin;
    }
  }

  void Work(int thread) {
    for (int index = thread; index < size(); ++index) Drain(shares_[index]);
    for (int index = 0; index < thread; ++index) Drain(shares_[index]);
  }

  void Drain(Share& share) {
    int64_t begin = share.next.load(std::memory_order_relaxed);
    while (begin < share.end) {
      const int64_t end =
          begin + (share.end - begin - 1) / kChunksPerRemainder + 1;
      if (share.next.compare_exchange_weak(begin, end,
                                           std::memory_order_relaxed)) {
        task_(closure_, begin, end);
        begin = end;
      }
    }
  }

  void RunWorker(int index) {
    uint64_t last_loop = 0;
    while (true) {
      uint64_t state = 0;
      loop_opened_.Await([&] {
        state = state_;
        return state / kNextLoop != last_loop || (state & kStopping) != 0;
      });
      if ((state & kStopping) != 0) return;
      const bool joined = TryJoin(state);
      last_loop = state / kNextLoop;
      if (!joined) continue;
      Work(index);
      if ((--state_ & kJoinedMask) == 0) workers_left_.Notify();
    }
  }

  // Updates `state` to the one on which the decision was made.
  bool TryJoin(uint64_t& state) {
    while ((state & kOpen) != 0) {
      if (state_.compare_exchange_weak(state, state + 1)) return true;
    }
    return false;
  }

  // One cache line carries the news of a loop and the loop itself.
  alignas(kFalseSharingBytes) std::atomic<uint64_t> state_ = 0;
  Task task_ = nullptr;
  void* closure_ = nullptr;

  Signal loop_opened_;
  Signal workers_left_;
  const int forks_ = ForkCount();
  std::vector<Share> shares_;
  std::vector<std::unique_ptr<Thread>> workers_;
  alignas(kFalseSharingBytes) std::atomic<bool> busy_ = false;
};

ThreadPool::ThreadPool(int threads) : team_(std::make_unique<Team>(threads)) {}

// A parent's team is left as it is, since its threads can never be joined.
ThreadPool::~ThreadPool() {
  if (team_->is_from_parent()) std::ignore = team_.release();
}

int ThreadPool::size() const { return team_->size(); }

void ThreadPool::ParallelFor(int64_t count, Task task, void* closure) {
  if (count <= 0) return;
  if (team_->is_from_parent()) {
    const int threads = team_.release()->size();
    team_ = std::make_unique<Team>(threads);
  }
  if (count == 1 || size() == 1 || !team_->TryRun(count, task, closure)) {
    task(closure, 0, count);
  }
}

int DefaultThreadCount() {
  cpu_set_t allowed;
  const int cpus = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : static_cast<int>(std::thread::hardware_concurrency());
  return std::max(1, std::min(cpus, CpuQuota().value_or(cpus)));
}

}  // namespace weft
