// What a function holds at all, which spares a sweep the questions whose answer
// is the same everywhere.

#ifndef WEFT_TRANSFORMS_REWRITE_SURVEY_H_
#define WEFT_TRANSFORMS_REWRITE_SURVEY_H_

#include <cstddef>

#include "absl/container/flat_hash_set.h"
#include "ir/nodes.h"

namespace weft {

// The defaults are safe for code that was not looked at.
struct Survey {
  // Each counts as often as it occurs.
  size_t lets = 0;
  bool has_calls = true;
  // Loads and `checked`, which may be out of range.
  bool has_checks = true;
  bool has_regions = true;
  // The buffers of a kernel that are arguments of calls.
  absl::flat_hash_set<Node> passed_buffers = {};
};

Survey SurveyOf(const Function& function);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_REWRITE_SURVEY_H_
