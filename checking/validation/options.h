// What validation is asked to check, and on what.

#ifndef WEFT_CHECKING_VALIDATION_OPTIONS_H_
#define WEFT_CHECKING_VALIDATION_OPTIONS_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checking/trial_inputs.h"
#include "driver/options.h"
#include "runtime/numbers/compare.h"
#include "transforms/pass_manager.h"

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
  // For one entry. Without them, inputs are made up: from these recipes, or
  // else from those that suit the program and the passes.
  std::optional<std::vector<Value>> args = std::nullopt;
  std::vector<TrialRecipe> recipes = {};
  // For a pass that is lossy on purpose: what a float result may be off by,
  // beyond rounding. Only ordinary data is then made up.
  std::optional<Tolerance> tolerance = std::nullopt;
  // A call that takes more steps counts as large.
  int64_t max_steps = 2'000'000;
  // If not, a large call is left out.
  bool compiles_large_calls = true;
  // The steps that an entry's large made-up calls may take in all, beyond the
  // few that are always made.
  double step_budget = 2e9;
  bool narrows = true;
  std::function<bool(std::string_view pattern, std::string_view rule)>
      on_rewrite = nullptr;

  void Announce(std::string_view activity) const {
    if (compile.pipeline.before_pass)
      compile.pipeline.before_pass("validating: " + std::string(activity));
  }
};

}  // namespace weft

#endif  // WEFT_CHECKING_VALIDATION_OPTIONS_H_
