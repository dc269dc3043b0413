// A miscompilation, and how it is shown.

#ifndef WEFT_CHECKING_VALIDATION_MISMATCH_H_
#define WEFT_CHECKING_VALIDATION_MISMATCH_H_

#include <optional>
#include <string>
#include <vector>

#include "ir/module.h"
#include "runtime/numbers/compare.h"
#include "runtime/value.h"
#include "transforms/pass_manager.h"

namespace weft {

struct Mismatch {
  // The first guilty pass with its options, or kBackEnd.
  std::string pass;
  // Its place in the pipeline, from 1.
  size_t step = 0;
  // The first element that differs, with both values; or an error.
  std::string difference = "";
  // What the pass was given, and what it made. With a `rewrite`, these differ
  // by that alone.
  Module before = {};
  Module after = {};
  // These may be unknown: the function at fault, the first place in it that
  // changed, and the one application of a pattern that does the harm.
  std::string function = "";
  Span span = {};
  std::string rewrite = "";

  // A call that shows it, and the module to run the pass on. A module that does
  // not verify needs no call, and has no entry.
  Module input = {};
  std::string entry = "";
  std::vector<Value> args = {};
  Value expected = {};
  // Absent if floats were strict, so that the results had to be equal.
  std::optional<Tolerance> tolerance = std::nullopt;
  bool is_large = false;
};
inline constexpr std::string_view kBackEnd = "code generation";

// Such as "tile(sizes=[2, 2])".
std::string StepText(const PipelineStep& step);

// All that is known of it, with the function before and after.
std::string Explain(const Mismatch& mismatch);

// A file test that fails for as long as the fault is there.
std::string Reproducer(const Mismatch& mismatch);

}  // namespace weft

#endif  // WEFT_CHECKING_VALIDATION_MISMATCH_H_
