// `weft fuzz`.

#include <unistd.h>

#include <array>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "checking/fuzz/fuzzer.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"
#include "tools/commands.h"

namespace weft {
namespace {

// For one program, with reducing what it finds.
constexpr unsigned kHangSeconds = 300;
constexpr int kMostFindings = 10;

std::array<char, 96> last_words;

// A crash or a hang is a finding too, and its seed is all that can be saved.
void SayLastWords(int signal) {
  [[maybe_unused]] const auto written =
      write(STDERR_FILENO, last_words.data(), std::strlen(last_words.data()));
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

absl::Status FuzzCommand(const Invocation& invocation, Console& console) {
  WEFT_RETURN_IF_ERROR(MakePassContext(invocation.options).status());
  for (const int signal : {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGALRM})
    std::signal(signal, SayLastWords);
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  const double seconds =
      invocation.fuzz_seconds.value_or(invocation.programs ? HUGE_VAL : 10);
  Fuzzer fuzzer(invocation.options, invocation.compile_every);
  int findings = 0;
  for (uint64_t done = 0;
       done < invocation.programs.value_or(UINT64_MAX) &&
       findings < kMostFindings &&
       std::chrono::duration<double>(Clock::now() - start).count() < seconds;
       ++done) {
    const uint64_t seed = invocation.seed + done;
    absl::SNPrintF(last_words.data(), last_words.size(),
                   "\n`weft fuzz --seed %d --programs 1` crashes or hangs\n",
                   seed);
    alarm(kHangSeconds);
    console.SetActivity(absl::StrCat("fuzzing: seed ", seed));
    const std::optional<Finding> finding = fuzzer.Try(seed);
    if (!finding) continue;
    ++findings;
    const std::filesystem::path folder = invocation.output_dir.value_or(".");
    const std::string path = folder / absl::StrCat("weft-fuzz-", seed, ".weft");
    std::error_code left_to_the_write;
    std::filesystem::create_directories(folder, left_to_the_write);
    console.Print(absl::StrCat("seed ", seed, ", in ", path, ": ",
                               finding->explanation, "\n"));
    WEFT_RETURN_IF_ERROR(WriteFilesAtomically({{path, {finding->reproducer}}}));
  }
  alarm(0);
  console.Print(absl::StrCat(fuzzer.Summary(invocation.lists_rules), findings,
                             findings == 1 ? " fault" : " faults", " found\n"));
  return findings > 0 ? absl::AbortedError("") : absl::OkStatus();
}

}  // namespace weft
