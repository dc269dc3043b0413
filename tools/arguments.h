// Reads the command line. Only this target sees CLI11, which compiles slowly.

#ifndef WEFT_TOOLS_ARGUMENTS_H_
#define WEFT_TOOLS_ARGUMENTS_H_

#include <string>
#include <variant>

#include "tools/invocation.h"

namespace weft {

struct HelpText {
  std::string text;
};
struct UsageError {
  std::string text;
};

std::variant<Invocation, HelpText, UsageError> ParseArguments(
    int argc, const char* const* argv);

}  // namespace weft

#endif  // WEFT_TOOLS_ARGUMENTS_H_
