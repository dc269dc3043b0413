// The steps that keep the order of iterations: splitting, fusing and marking.

#ifndef WEFT_TRANSFORMS_HAND_LOOP_STEPS_H_
#define WEFT_TRANSFORMS_HAND_LOOP_STEPS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "transforms/hand/draft.h"

namespace weft::hand {

// Either part may keep the loop's name. If `factor` does not divide the count,
// a test guards the body.
absl::Status Split(Draft& draft, std::string_view loop, int64_t factor,
                   const std::string& outer, const std::string& inner);

// `loops` are given outermost first.
absl::Status Fuse(Draft& draft, List<std::string> loops,
                  const std::string& fused);

// `Draft::CheckMarks` says whether the loop can be of that kind.
absl::Status Mark(Draft& draft, std::string_view loop, ForKind kind);

}  // namespace weft::hand

#endif  // WEFT_TRANSFORMS_HAND_LOOP_STEPS_H_
