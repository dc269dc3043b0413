#include "runtime/check.h"

#include <cstdio>
#include <cstdlib>
#include <string>

namespace weft::internal {

void ReportFailedCheck(const char* file, int line, const char* condition,
                       std::initializer_list<absl::string_view> details) {
  std::string message =
      absl::StrCat(file, ":", line, ": internal check failed: ", condition);
  if (details.size() > 0) message += ": ";
  for (absl::string_view detail : details) absl::StrAppend(&message, detail);
  std::fprintf(stderr, "%s\nThis is a bug in Weft.\n", message.c_str());
  std::abort();
}

}  // namespace weft::internal
