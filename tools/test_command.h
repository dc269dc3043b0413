// A user's shell command that tells whether a program still shows a fault.

#ifndef WEFT_TOOLS_TEST_COMMAND_H_
#define WEFT_TOOLS_TEST_COMMAND_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace weft {

class TestCommand {
 public:
  // The program's path is `$1`, which is appended if `command` does not name
  // it.
  static absl::StatusOr<TestCommand> Make(std::string command,
                                          std::string match);
  TestCommand(TestCommand&& other) noexcept;
  ~TestCommand();

  // Whether the command ends in time, not with status 0, and prints `match`.
  absl::StatusOr<bool> Fails(std::string_view program) const;

 private:
  TestCommand(std::string command, std::string match, std::string folder);

  std::string command_;
  std::string match_;
  std::string folder_;
};

}  // namespace weft

#endif  // WEFT_TOOLS_TEST_COMMAND_H_
