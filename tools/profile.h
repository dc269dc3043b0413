// The time that each kernel of a model takes.

#ifndef WEFT_TOOLS_PROFILE_H_
#define WEFT_TOOLS_PROFILE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "driver/kernel_origins.h"
#include "runtime/context.h"
#include "runtime/machine/program.h"

namespace weft {

struct Profile {
  // One run of a kernel, in the order of a call.
  struct Step {
    std::string kernel;
    KernelOrigins::Origin origin;
    double seconds = 0;  // The median.
  };
  std::vector<Step> steps;
};

// Calls the model again and again, for `seconds`.
absl::StatusOr<Profile> TakeProfile(Context& context,
                                    absl::Span<const Value> args,
                                    double seconds, const Program& program,
                                    const KernelOrigins& origins);

// The slowest kernel comes first.
std::string ProfileTable(const Profile& profile);
// A list of objects, one for each step.
std::string ProfileJson(const Profile& profile);
// For Perfetto, or chrome://tracing.
std::string ChromeTrace(const Profile& profile);

}  // namespace weft

#endif  // WEFT_TOOLS_PROFILE_H_
