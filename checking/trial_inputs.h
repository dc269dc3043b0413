// Made-up arguments that look for trouble: masks, zero regions, outliers, large
// means, boundary values and NaN, at any sizes.

#ifndef WEFT_CHECKING_TRIAL_INPUTS_H_
#define WEFT_CHECKING_TRIAL_INPUTS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/nodes.h"
#include "runtime/value.h"

namespace weft {

// What the floats are like. Integers are small, except among boundary values.
enum class TrialData : uint8_t {
  kOrdinary,  // Uniform in [-2, 2).
  kMask,      // 0 or 1.
  kZeroRegions,
  kOutliers,  // Ordinary, but for a few of up to 1e20.
  kLargeMean,
  kTiny,
  kPatchwork,  // A band of each of the first five, side by side.
  kNonFinite,  // Ordinary, but for a few NaNs and infinities.
  kBoundaries,
};
// Such as "masks".
std::string_view TrialDataName(TrialData data);

struct TrialRecipe {
  // For the dimensions that the types leave open, in order, and then again from
  // the first.
  std::vector<int64_t> sizes = {5};
  TrialData data = TrialData::kOrdinary;
  // Integers are often subscripts, and 0 and 1 are in the range of most tables.
  bool has_binary_integers = false;
  uint64_t seed = 0;
};

// Fails for a parameter that only a user can give, such as a handle.
absl::StatusOr<std::vector<Value>> TrialInputs(List<Var> params,
                                               const TrialRecipe& recipe);

// How many sizes a recipe can choose.
size_t CountOpenSizes(List<Var> params);

// Four small recipes for a random program: one that is likely to run, empty
// tensors, mixed sizes, and boundary values.
std::vector<TrialRecipe> QuickRecipes(uint64_t seed);

}  // namespace weft

#endif  // WEFT_CHECKING_TRIAL_INPUTS_H_
