// The stages of compilation, and the passes that lead to each.

#ifndef WEFT_DRIVER_PIPELINE_H_
#define WEFT_DRIVER_PIPELINE_H_

#include <cstdint>
#include <optional>
#include <string>

#include "backends/stage.h"
#include "target/group_limits.h"

namespace weft {

enum class Target : uint8_t { kInterp, kCpu, kOpenCl };

// The passes that take a module to `stage`, in the form that `--passes` reads:
// for the CPU, or with `groups` for OpenCL, whose kernels stay structured.
std::string PassesTo(Stage stage, bool optimize,
                     std::optional<GroupLimits> groups = std::nullopt);

}  // namespace weft

#endif  // WEFT_DRIVER_PIPELINE_H_
