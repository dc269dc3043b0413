// The commands of `weft`. Each prints its results, and returns its error.

#ifndef WEFT_TOOLS_COMMANDS_H_
#define WEFT_TOOLS_COMMANDS_H_

#include "absl/status/status.h"
#include "tools/console.h"
#include "tools/invocation.h"

namespace weft {

absl::Status RunCommand(const Invocation& invocation, Console& console);
absl::Status BenchCommand(const Invocation& invocation, Console& console);
absl::Status OptCommand(const Invocation& invocation, Console& console);
absl::Status CompileCommand(const Invocation& invocation, Console& console);
absl::Status ReduceCommand(const Invocation& invocation, Console& console);
// Their reports tell of any failure, so the error has no message.
absl::Status FuzzCommand(const Invocation& invocation, Console& console);
absl::Status CheckCommand(const Invocation& invocation, Console& console);
void ListPasses(const Invocation& invocation, Console& console);
void ListOps(const Invocation& invocation, Console& console);

}  // namespace weft

#endif  // WEFT_TOOLS_COMMANDS_H_
