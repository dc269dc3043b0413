// What `--validate` adds to `run`, `opt` and `compile`.

#ifndef WEFT_TOOLS_VALIDATING_H_
#define WEFT_TOOLS_VALIDATING_H_

#include <vector>

#include "absl/status/status.h"
#include "checking/validation/validate.h"
#include "tools/console.h"
#include "tools/invocation.h"

namespace weft {

// For the passes that compiling runs up to `stage`, and from the CFG on the
// back end.
ValidationOptions ValidationOfCompiling(const Invocation& invocation,
                                        Stage stage);

// Reports what was compared. A mismatch is explained, written as a reproducer,
// and made an error. So is a validation that is inconclusive.
absl::Status ValidateAndReport(const Module& module, ValidationOptions options,
                               const Invocation& invocation, Console& console);

// The invocation's inputs, and a seed if the entry takes one.
absl::StatusOr<std::vector<Value>> ArgumentsToValidateOn(
    const Function& entry, const Invocation& invocation);

}  // namespace weft

#endif  // WEFT_TOOLS_VALIDATING_H_
