#include "tools/console.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace weft {
namespace {

constexpr std::string_view kEraseLine = "\r\033[K";
constexpr std::chrono::milliseconds kProgressDelay(1000);
constexpr std::chrono::milliseconds kProgressPeriod(200);

// Returns errno, or 0.
int WriteAll(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd writable = {.fd = descriptor, .events = POLLOUT, .revents = 0};
      poll(&writable, 1, /*timeout=*/-1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

bool CanShowProgress() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

size_t TerminalWidth() {
  winsize size = {};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  return size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Console::Console() {
  if (CanShowProgress()) progress_ = std::thread([this] { ShowProgress(); });
}

Console::~Console() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
    EraseProgress();
  }
  closing_.notify_one();
  if (progress_.joinable()) progress_.join();
}

void Console::Print(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  EraseProgress();
  if (output_error_ == 0) output_error_ = WriteAll(STDOUT_FILENO, text);
}

void Console::Note(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  EraseProgress();
  WriteAll(STDERR_FILENO, text);
}

void Console::SetActivity(std::string_view activity) {
  const std::scoped_lock lock(mutex_);
  activity_ = activity;
  // So that the line's length is its width.
  std::ranges::replace_if(
      activity_, [](char c) { return !absl::ascii_isprint(c); }, '?');
}

int Console::output_error() {
  const std::scoped_lock lock(mutex_);
  return output_error_;
}

void Console::ShowProgress() {
  std::unique_lock lock(mutex_);
  for (auto wait = kProgressDelay;
       !closing_.wait_for(lock, wait, [this] { return is_closing_; });
       wait = kProgressPeriod) {
    if (activity_.empty()) continue;
    const std::chrono::duration<double> elapsed = Clock::now() - start_;
    const std::string line =
        absl::StrFormat("[%.1f s] %s", elapsed.count(), activity_);
    WriteAll(STDERR_FILENO,
             std::string(kEraseLine) + line.substr(0, TerminalWidth() - 1));
    is_progress_shown_ = true;
  }
}

void Console::EraseProgress() {
  if (is_progress_shown_) WriteAll(STDERR_FILENO, kEraseLine);
  is_progress_shown_ = false;
}

}  // namespace weft
