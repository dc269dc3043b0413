// Checks a .weft file against its own `// run:` and `// passes:` lines.

#ifndef WEFT_CHECKING_WEFT_CASE_H_
#define WEFT_CHECKING_WEFT_CASE_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "driver/compile.h"

namespace weft {

// Gives the number of `// run:` lines, all of which held, or the first failure.
// The code kUnimplemented means that nothing failed, but that something could
// not be checked. `targets` replaces the one in `options`.
absl::StatusOr<int> CheckWeftText(std::string_view text, std::string_view name,
                                  List<Target> targets,
                                  const CompileOptions& options);

}  // namespace weft

#endif  // WEFT_CHECKING_WEFT_CASE_H_
