// The steps that change how the terms of a reduction are grouped.

#ifndef WEFT_TRANSFORMS_HAND_REDUCTION_STEPS_H_
#define WEFT_TRANSFORMS_HAND_REDUCTION_STEPS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "target/instructions.h"
#include "transforms/hand/draft.h"

namespace weft::hand {

// Deals the terms along `axis`, which is the last of a `reduce`, to the lanes
// of a vector of partial results.
absl::Status Factor(Draft& draft, std::string_view axis, int64_t lanes);

// Makes each iteration of `loop` add one group of products, as the meaning of
// `dot`. The loop `rest` takes what is left of a last group.
absl::Status UseInstruction(Draft& draft, std::string_view loop,
                            const DotInstruction& dot, const std::string& rest);

// Whether the back end will find the meaning of `dot` in vectors of the draft.
absl::Status CheckInstructionIsUsed(const Draft& draft,
                                    const DotInstruction& dot);

}  // namespace weft::hand

#endif  // WEFT_TRANSFORMS_HAND_REDUCTION_STEPS_H_
