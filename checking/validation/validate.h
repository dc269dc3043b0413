// Checks that a pipeline, and the back end after it, keep what a program means.
// docs/validation.md has the method.

#ifndef WEFT_CHECKING_VALIDATION_VALIDATE_H_
#define WEFT_CHECKING_VALIDATION_VALIDATE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "checking/validation/mismatch.h"
#include "checking/validation/options.h"
#include "driver/compile.h"

namespace weft {

// It is a success only with no `mismatch`, and with `inconclusive` empty.
struct ValidationReport {
  // A line for each thing that was compared, and for each that was not.
  std::vector<std::string> compared;
  std::vector<std::string> not_compared;
  int calls = 0;
  // The module before each pass, and after the last one that was run.
  std::vector<Module> stages;
  std::optional<Mismatch> mismatch;
  // The made-up input that showed it.
  std::optional<TrialRecipe> recipe;
  // Why the lack of a mismatch shows nothing, and what to do about it.
  std::string inconclusive;
};

// The module is verified. An error is one that a pass or the back end gave.
absl::StatusOr<ValidationReport> Validate(const Module& module,
                                          ValidationOptions options);

}  // namespace weft

#endif  // WEFT_CHECKING_VALIDATION_VALIDATE_H_
