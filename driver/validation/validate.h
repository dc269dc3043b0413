// Checks that a pipeline, and the back end after it, keep what a program means.
// docs/validation.md has the method.

#ifndef WEFT_DRIVER_VALIDATION_VALIDATE_H_
#define WEFT_DRIVER_VALIDATION_VALIDATE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "driver/compile.h"
#include "driver/validation/mismatch.h"

namespace weft {

struct ValidationOptions {
  Pipeline pipeline;
  // Whether the pipeline reaches the CFG stage, and its result is to be
  // compiled.
  bool has_back_end = false;
  // Its `pipeline` hooks are not called, but for `before_pass`.
  CompileOptions compile = {};
  // The functions to call. With none, all that are not private.
  std::vector<std::string> entries = {};
  // For one entry. Without them, inputs are made up, from these trials of
  // driver/trial_inputs.h.
  std::optional<std::vector<Value>> args = std::nullopt;
  std::vector<int> trials = {0, 1, 2, 3, 4, 5, 6, 7};
  uint64_t seed = 0;
  // A call that takes more steps counts as large.
  int64_t max_steps = 2'000'000;
  // If not, a large call is left out.
  bool compiles_large_calls = true;
  bool narrows = true;
  std::function<bool(std::string_view pattern, std::string_view rule)>
      on_rewrite = nullptr;
};

struct ValidationReport {
  // A line for each thing that was compared, and for each that was not.
  std::vector<std::string> compared;
  std::vector<std::string> not_compared;
  int calls = 0;
  // The module before each pass, and after the last one that was run.
  std::vector<Module> stages;
  std::optional<Mismatch> mismatch;
};

// The module is verified. An error is one that a pass or the back end gave.
absl::StatusOr<ValidationReport> Validate(const Module& module,
                                          const ValidationOptions& options);

// Such as "tile(sizes=[2, 2])".
std::string StepText(const PipelineStep& step);

}  // namespace weft

#endif  // WEFT_DRIVER_VALIDATION_VALIDATE_H_
