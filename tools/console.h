// The command's standard output and standard error, and the progress line that
// a terminal shows once the command has taken a second.

#ifndef WEFT_TOOLS_CONSOLE_H_
#define WEFT_TOOLS_CONSOLE_H_

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace weft {

// Any thread may use it.
class Console {
 public:
  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  // To standard output.
  void Print(std::string_view text);
  // To standard error.
  void Note(std::string_view text);
  // What the progress line says is going on.
  void SetActivity(std::string_view activity);

  // The errno of the first `Print` that failed, or 0.
  int output_error();

 private:
  using Clock = std::chrono::steady_clock;

  void ShowProgress();
  void EraseProgress();

  const Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  std::condition_variable closing_;
  std::string activity_;
  int output_error_ = 0;
  bool is_progress_shown_ = false;
  bool is_closing_ = false;
  std::thread progress_;
};

}  // namespace weft

#endif  // WEFT_TOOLS_CONSOLE_H_
