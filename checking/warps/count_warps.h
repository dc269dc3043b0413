// Judges the GPU schedules with no GPU, and no driver: the interpreter runs the
// scheduled kernels and counts what their warps do. See docs/warps.md.

#ifndef WEFT_CHECKING_WARPS_COUNT_WARPS_H_
#define WEFT_CHECKING_WARPS_COUNT_WARPS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "checking/warps/counts.h"
#include "driver/options.h"
#include "ir/module.h"

namespace weft::warps {

// What is counted for, unless a device is asked for.
inline constexpr char kDefaultDevice[] = "generic-nvidia";

// Compiles `entry` with the GPU schedules for the device of `options`, and
// counts one call. Kernels come in the order of their first run. Unless
// `sample` is 0, a long kernel is counted on about so many groups of a launch.
absl::StatusOr<std::vector<KernelCounts>> CountWarps(Module module,
                                                     std::string_view entry,
                                                     List<Value> args,
                                                     CompileOptions options,
                                                     uint64_t sample);

}  // namespace weft::warps

#endif  // WEFT_CHECKING_WARPS_COUNT_WARPS_H_
