#include "python/native/interruption.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <exception>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <tuple>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "python/native/errors.h"
#include "python/native/gil.h"
#include "runtime/system/thread.h"

namespace weft::python {
namespace {

using Clock = std::chrono::steady_clock;

// How often the watcher looks. It cancels a call at the second look.
constexpr std::chrono::milliseconds kPatience(50);
// Listening takes a few system calls, which would slow a shorter call by over
// 1%.
constexpr std::chrono::microseconds kBrief(300);
constexpr size_t kWatcherStackBytes = size_t{256} << 10;
constexpr size_t kCallStackBytes = size_t{8} << 20;

void RunHandlers() {
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

absl::Status RunHere(absl::FunctionRef<absl::Status()> run) {
  const WithoutGil released;
  return run();
}

// A call on the main thread.
struct WatchedCall {
  absl::FunctionRef<void()> cancel;
  // Whether a signal has come, or might have come unheard.
  bool may_have_signal = false;
  // The wakeup descriptor that the program had set, as asyncio does, or -1.
  int displaced = -1;
  bool was_seen = false;
  bool is_cancelled = false;
};

// Python writes the number of each signal that it has a handler for to its
// wakeup descriptor. So this need not know which handlers the program installs.
class Watcher {
 public:
  // Null if the system has no thread or descriptor to spare. It is never
  // destroyed.
  static Watcher* Start() {
    std::unique_ptr<Watcher> watcher(new Watcher);
    if (pipe2(watcher->pipe_.data(), O_NONBLOCK | O_CLOEXEC) != 0)
      return nullptr;
    watcher->thread_ = Thread::Start(kWatcherStackBytes,
                                     [self = watcher.get()] { self->Serve(); });
    if (watcher->thread_ != nullptr) return watcher.release();
    watcher->ClosePipe();
    return nullptr;
  }

  void ClosePipe() const {
    for (const int end : pipe_) close(end);
  }

  // Calls `run`, without the GIL. Gives nothing if that had to be cancelled.
  std::optional<absl::Status> Watch(absl::FunctionRef<absl::Status()> run,
                                    absl::FunctionRef<void()> cancel,
                                    bool listens) {
    WatchedCall call = {.cancel = cancel, .may_have_signal = !listens};
    Begin(call, listens);
    absl::Status status;
    std::exception_ptr thrown;
    try {
      status = RunHere(run);
    } catch (...) {
      thrown = std::current_exception();
    }
    End(listens);
    if (thrown) std::rethrow_exception(thrown);
    if (call.is_cancelled && absl::IsCancelled(status)) return std::nullopt;
    return status;
  }

 private:
  // No signal has this number.
  static constexpr char kWakeUp = 0;

  Watcher() = default;

  // Gives the one that it replaces. This runs no Python code, and so no
  // handler.
  int SetWakeupDescriptor(int descriptor) const {
    return set_wakeup_fd_(descriptor).cast<int>();
  }

  void Begin(WatchedCall& call, bool listens) {
    const std::scoped_lock lock(mutex_);
    if (listens) call.displaced = SetWakeupDescriptor(pipe_[1]);
    call_ = &call;
    if (listens) return;
    is_needed_ = true;
    if (!std::exchange(is_awake_, true))
      std::ignore = write(pipe_[1], &kWakeUp, 1);
  }

  void End(bool listens) {
    const std::scoped_lock lock(mutex_);
    const absl::Cleanup forget = [&] { call_ = nullptr; };
    if (listens) SetWakeupDescriptor(call_->displaced);
    if (call_->displaced >= 0) Drain();
  }

  void Serve() {
    while (true) {
      pollfd readable = {.fd = pipe_[0], .events = POLLIN, .revents = 0};
      poll(&readable, 1, /*timeout=*/-1);
      if ((readable.revents & (POLLNVAL | POLLHUP)) != 0) return;
      while (Look()) std::this_thread::sleep_for(kPatience);
    }
  }

  // Gives whether to look again. Staying awake while brief calls keep coming
  // spares each the system call that wakes this thread.
  bool Look() {
    const std::scoped_lock lock(mutex_);
    Drain();
    const bool is_suspect = call_ != nullptr && call_->may_have_signal;
    if (is_suspect && std::exchange(call_->was_seen, true)) {
      call_->is_cancelled = true;
      call_->cancel();
    }
    is_awake_ = std::exchange(is_needed_, false) || is_suspect;
    return is_awake_;
  }

  // The program's own descriptor gets the bytes that it would have had.
  void Drain() {
    for (char number = 0; read(pipe_[0], &number, 1) == 1;) {
      if (number == kWakeUp || call_ == nullptr) continue;
      call_->may_have_signal = true;
      if (call_->displaced >= 0)
        std::ignore = write(call_->displaced, &number, 1);
    }
  }

  const py::object set_wakeup_fd_ =
      py::module_::import("signal").attr("set_wakeup_fd");
  std::array<int, 2> pipe_ = {-1, -1};
  std::unique_ptr<Thread> thread_;
  std::mutex mutex_;
  WatchedCall* call_ = nullptr;
  bool is_awake_ = false;
  bool is_needed_ = false;
};

// The GIL guards both.
constinit pthread_t main_thread = {};
constinit Watcher* main_watcher = nullptr;

absl::Status RunElsewhere(absl::FunctionRef<absl::Status()> run,
                          absl::FunctionRef<void()> cancel) {
  RunHandlers();
  std::packaged_task<absl::Status()> task(run);
  std::future<absl::Status> outcome = task.get_future();
  const std::unique_ptr<Thread> thread =
      Thread::Start(kCallStackBytes, std::ref(task));
  if (thread == nullptr) return RunHere(run);
  const auto ends_soon = [&] {
    const WithoutGil released;
    return outcome.wait_for(kPatience) == std::future_status::ready;
  };
  try {
    while (!ends_soon()) RunHandlers();
  } catch (...) {
    do {
      cancel();
    } while (!ends_soon());
    throw;
  }
  return outcome.get();
}

}  // namespace

absl::Status InterruptibleCalls::Run(absl::FunctionRef<absl::Status()> run,
                                     absl::FunctionRef<void()> cancel) {
  if (pthread_equal(pthread_self(), main_thread) == 0) return RunHere(run);
  if (main_watcher == nullptr) main_watcher = Watcher::Start();
  if (main_watcher == nullptr) return RunHere(run);
  for (bool listens = !was_brief_;; listens = true) {
    RunHandlers();
    const Clock::time_point start = Clock::now();
    std::optional<absl::Status> status =
        main_watcher->Watch(run, cancel, listens);
    was_brief_ = Clock::now() - start < kBrief;
    if (status) return *std::move(status);
    if (listens) return RunElsewhere(run, cancel);
  }
}

absl::Status InterruptibleCalls::RunOnce(int64_t size,
                                         absl::FunctionRef<absl::Status()> run,
                                         absl::FunctionRef<void()> cancel) {
  if (pthread_equal(pthread_self(), main_thread) == 0) return RunHere(run);
  const bool is_likely_short = size <= 2 * std::exchange(short_size_, -1);
  const Clock::time_point start = Clock::now();
  const absl::Status status =
      is_likely_short ? RunHere(run) : RunElsewhere(run, cancel);
  if (Clock::now() - start < 4 * kPatience) short_size_ = size;
  return status;
}

void FindMainThread() {
  main_thread = py::module_::import("threading")
                    .attr("main_thread")()
                    .attr("ident")
                    .cast<pthread_t>();
  // A child has only the thread that forked, and must not share the pipe.
  pthread_atfork(nullptr, nullptr, [] {
    main_thread = pthread_self();
    if (const Watcher* const parents = std::exchange(main_watcher, nullptr))
      parents->ClosePipe();
  });
}

}  // namespace weft::python
