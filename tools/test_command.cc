#include "tools/test_command.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"

namespace weft {
namespace {

constexpr char kSeconds[] = "60";
constexpr int kTimedOut = 124;

}  // namespace

TestCommand::TestCommand(std::string command, std::string match,
                         std::string folder)
    : command_(std::move(command)),
      match_(std::move(match)),
      folder_(std::move(folder)) {}

TestCommand::TestCommand(TestCommand&& other) noexcept
    : command_(std::move(other.command_)),
      match_(std::move(other.match_)),
      folder_(std::exchange(other.folder_, "")) {}

TestCommand::~TestCommand() {
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
}

absl::StatusOr<TestCommand> TestCommand::Make(std::string command,
                                              std::string match) {
  std::string folder =
      std::filesystem::temp_directory_path() / "weft-reduce-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) {
    return absl::UnavailableError(
        absl::StrCat("cannot create ", folder, ": ", std::strerror(errno)));
  }
  if (command.find("$1") == std::string::npos) command += " \"$1\"";
  return TestCommand(std::move(command), std::move(match), std::move(folder));
}

absl::StatusOr<bool> TestCommand::Fails(std::string_view program) const {
  const std::string path = folder_ + "/candidate.weft";
  const std::string log = folder_ + "/output";
  WEFT_RETURN_IF_ERROR(WriteFilesAtomically({{path, {program}}}));
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY,
                                   0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  const std::array<const char*, 8> argv = {
      "timeout",        kSeconds,      "sh",         "-c",
      command_.c_str(), "weft-reduce", path.c_str(), nullptr};
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, argv[0], &files, nullptr,
                   const_cast<char* const*>(argv.data()), environ);
  posix_spawn_file_actions_destroy(&files);
  int status = 0;
  if (error != 0 || waitpid(child, &status, 0) < 0) {
    return absl::UnavailableError(absl::StrCat(
        "cannot run the test: ", std::strerror(error != 0 ? error : errno)));
  }
  WEFT_ASSIGN_OR_RETURN(const std::string output, ReadFile(log));
  const int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  if (code == 126 || code == 127)
    return absl::InvalidArgumentError(
        absl::StrCat("the shell cannot run the test: ", output));
  return code != 0 && code != kTimedOut &&
         output.find(match_) != std::string::npos;
}

}  // namespace weft
