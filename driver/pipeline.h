// The stages of compilation, and the passes that lead to each.

#ifndef WEFT_DRIVER_PIPELINE_H_
#define WEFT_DRIVER_PIPELINE_H_

#include <cstdint>
#include <optional>
#include <string>

namespace weft {

enum class Target : uint8_t { kInterp, kCpu, kOpenCl };
enum class Stage : uint8_t { kGraph, kLoops, kCfg, kLlvm, kAsm, kOpenCl };

// What a work-group of an OpenCL device may use. With one work-item, kernels
// get the schedules of a CPU.
struct GroupLimits {
  int64_t items = 1;
  int64_t local_bytes = 0;
};

// The passes that take a module to `stage`, in the form that `--passes` reads:
// for the CPU, or with `groups` for OpenCL, whose kernels stay structured.
std::string PassesTo(Stage stage, bool optimize,
                     std::optional<GroupLimits> groups = std::nullopt);

}  // namespace weft

#endif  // WEFT_DRIVER_PIPELINE_H_
