#include "tools/weft_main.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <new>
#include <stdexcept>
#include <system_error>
#include <variant>

#include "absl/strings/str_cat.h"
#include "ir/stack.h"
#include "runtime/system/memory_limit.h"
#include "tools/arguments.h"
#include "tools/commands.h"
#include "tools/devices_command.h"

namespace weft {
namespace {

constexpr int kSuccess = 0;
constexpr int kFault = 1;
constexpr int kWrongUsage = 2;

absl::Status Execute(const Invocation& invocation, Console& console) {
  // `bazel run` starts a program elsewhere, but relative paths are the
  // caller's.
  const char* folder = std::getenv("BUILD_WORKING_DIRECTORY");
  if (folder != nullptr && chdir(folder) != 0) {
    return absl::NotFoundError(
        absl::StrCat("cannot enter ", folder, ": ", std::strerror(errno)));
  }
  switch (invocation.command) {
    case Command::kRun:
      return RunCommand(invocation, console);
    case Command::kOpt:
      return OptCommand(invocation, console);
    case Command::kCheck:
      return CheckCommand(invocation, console);
    case Command::kCompile:
      return CompileCommand(invocation, console);
    case Command::kBench:
      return BenchCommand(invocation, console);
    case Command::kReduce:
      return ReduceCommand(invocation, console);
    case Command::kFuzz:
      return FuzzCommand(invocation, console);
    case Command::kPasses:
      ListPasses(invocation, console);
      break;
    case Command::kDevices:
      return DevicesCommand(invocation.options.opencl.device, console);
    case Command::kOps:
      ListOps(invocation, console);
      break;
  }
  return absl::OkStatus();
}

int Respond(int argc, const char* const* argv, Console& console) {
  const auto request = ParseArguments(argc, argv);
  if (const auto* usage = std::get_if<UsageError>(&request)) {
    console.Note(usage->text);
    return kWrongUsage;
  }
  absl::Status status;
  if (const auto* help = std::get_if<HelpText>(&request)) {
    console.Print(help->text);
  } else {
    status = Execute(std::get<Invocation>(request), console);
  }
  const int output_error = console.output_error();
  if (!status.message().empty()) {
    console.Note(absl::StrCat("error: ", status.message(), "\n"));
  } else if (output_error != 0 && output_error != EPIPE) {
    // A reader that has left, as `head` does, wants no message.
    console.Note(absl::StrCat("error: cannot write to standard output: ",
                              std::strerror(output_error), "\n"));
  }
  return status.ok() && output_error == 0 ? kSuccess : kFault;
}

}  // namespace

int WeftMain(int argc, const char* const* argv) {
  // A closed pipe or a limit on file sizes is then an error from `write`.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  Console console;
  try {
    return WithStack([&] { return Respond(argc, argv, console); });
  } catch (const std::bad_alloc&) {
    console.Note(absl::StrCat("error: ", OutOfMemoryError().message(), "\n"));
  } catch (const std::length_error&) {
    console.Note(absl::StrCat("error: ", OutOfMemoryError().message(), "\n"));
  } catch (const std::system_error& error) {
    console.Note(absl::StrCat("error: ", error.what(), "\n"));
  }
  return kFault;
}

}  // namespace weft
