// Made-up arguments that look for trouble: boundary values, NaN, and sizes of
// 0, 1, and just off the width of a vector.

#ifndef WEFT_DRIVER_TRIAL_INPUTS_H_
#define WEFT_DRIVER_TRIAL_INPUTS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/nodes.h"
#include "runtime/value.h"

namespace weft {

// Trials 0 to 5 give every symbol one size: 5, 0, 1, 17, 7 and 33. Later ones
// mix sizes. In the first five, and in every other one after that, numbers are
// small and finite. Fails for a parameter that only a user can give, such as a
// handle.
absl::StatusOr<std::vector<Value>> TrialInputs(List<Var> params, int trial,
                                               uint64_t seed = 0);

// Whether the trial has boundary values, infinities and NaN.
bool IsWildTrial(int trial);

}  // namespace weft

#endif  // WEFT_DRIVER_TRIAL_INPUTS_H_
