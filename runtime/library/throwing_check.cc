// In a library, a broken invariant is an error of the call and ends no process.

#include <stdexcept>
#include <string>

#include "runtime/check.h"

namespace weft {

void internal::ReportFailedCheck(
    const char* file, int line, const char* condition,
    std::initializer_list<absl::string_view> details) {
  std::string message =
      absl::StrCat("a bug in Weft at ", file, ":", line, ": ", condition, " ");
  for (const absl::string_view detail : details)
    absl::StrAppend(&message, detail);
  throw std::logic_error(message);
}

}  // namespace weft
