// The sizes at which a program is worth trying: those where the code that the
// passes made takes another path.

#ifndef WEFT_CHECKING_VALIDATION_TRIAL_SIZES_H_
#define WEFT_CHECKING_VALIDATION_TRIAL_SIZES_H_

#include <cstdint>
#include <vector>

#include "ir/module.h"

namespace weft::validation {

// The numbers that some stage divides a size by, steps through it by, or
// compares it with: widths of vectors, tiles and blocks. They ascend.
std::vector<int64_t> BoundariesOf(List<Module> stages);

// Lists for `TrialRecipe::sizes` where `count` sizes are open, the most telling
// first. They hold 0, 1, multiples of 8, and each boundary with its neighbours.
std::vector<std::vector<int64_t>> TrialSizes(size_t count,
                                             List<int64_t> boundaries);

}  // namespace weft::validation

#endif  // WEFT_CHECKING_VALIDATION_TRIAL_SIZES_H_
