// `weft devices`.

#ifndef WEFT_TOOLS_DEVICES_COMMAND_H_
#define WEFT_TOOLS_DEVICES_COMMAND_H_

#include <string>

#include "absl/status/status.h"
#include "tools/console.h"

namespace weft {

// Prints the description of the chosen device. With no choice, it lists them.
absl::Status DevicesCommand(const std::string& choice, Console& console);

}  // namespace weft

#endif  // WEFT_TOOLS_DEVICES_COMMAND_H_
