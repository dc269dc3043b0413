// The targets of this build, by the names that users give them.

#ifndef WEFT_DRIVER_TARGET_NAMES_H_
#define WEFT_DRIVER_TARGET_NAMES_H_

#include <algorithm>
#include <array>
#include <string_view>

#include "driver/compile.h"

namespace weft {

struct NamedTarget {
  std::string_view name;
  Target target;
};

inline constexpr std::array<NamedTarget, 3> kTargets = {
    {{"interp", Target::kInterp},
     {"cpu", Target::kCpu},
     {"opencl", Target::kOpenCl}}};

inline std::string_view TargetName(Target target) {
  return std::ranges::find(kTargets, target, &NamedTarget::target)->name;
}

}  // namespace weft

#endif  // WEFT_DRIVER_TARGET_NAMES_H_
