// The time that each kernel of a model takes, and how well threads share it.

#ifndef WEFT_TOOLS_PROFILE_H_
#define WEFT_TOOLS_PROFILE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "driver/kernel_origins.h"
#include "runtime/context.h"
#include "runtime/machine/program.h"
#include "tools/scaling.h"

namespace weft {

struct Profile {
  // One run of a kernel, in the order of a call.
  struct Step {
    std::string kernel;
    KernelOrigins::Origin origin;
    double seconds = 0;  // The median.
    std::optional<TaskSplit> split = std::nullopt;
  };
  std::vector<Step> steps;
  std::vector<SpeedUp> speed_ups;
};

// Calls the model again and again, for `seconds`.
absl::StatusOr<Profile> TakeProfile(Context& context,
                                    absl::Span<const Value> args,
                                    double seconds, const Program& program,
                                    const KernelOrigins& origins);
void AddScaling(Scaling scaling, Profile& profile);

// The slowest kernel comes first.
std::string ProfileTable(const Profile& profile);
// Members of an object: `kernels`, with one for each step, and `speed_ups`.
std::string ProfileJson(const Profile& profile);
// For Perfetto, or chrome://tracing.
std::string ChromeTrace(const Profile& profile);

}  // namespace weft

#endif  // WEFT_TOOLS_PROFILE_H_
