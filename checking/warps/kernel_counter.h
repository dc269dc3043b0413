// Interprets one kernel, with the launches and the places of buffers that the
// OpenCL back end gives it, and counts what its warps do.

#ifndef WEFT_CHECKING_WARPS_KERNEL_COUNTER_H_
#define WEFT_CHECKING_WARPS_KERNEL_COUNTER_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "checking/warps/counts.h"
#include "interp/options.h"
#include "ir/module.h"
#include "runtime/opencl/devices.h"

namespace weft::warps {

struct CountedRun {
  KernelCounts counts;
  // It has the right shapes, but if the run was sampled not the right numbers.
  Value result;
};

// Unless `sample` is 0, about so many groups of each launch are run, and so
// many iterations of the long loops that are outside those over work-items.
absl::StatusOr<CountedRun> CountKernel(const Module& module,
                                       std::string_view kernel,
                                       List<Value> args,
                                       const opencl::Device& device,
                                       uint64_t sample,
                                       const InterpreterOptions& options);

}  // namespace weft::warps

#endif  // WEFT_CHECKING_WARPS_KERNEL_COUNTER_H_
