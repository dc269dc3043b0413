// Runs a host program's kernels on an OpenCL device.

#ifndef WEFT_RUNTIME_OPENCL_LAUNCHER_H_
#define WEFT_RUNTIME_OPENCL_LAUNCHER_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/machine/accelerator.h"
#include "runtime/opencl/device_code.h"
#include "runtime/opencl/devices.h"

namespace weft::opencl {

// Builds `code`, whose kernels are in the program's order, and uploads the
// program's `constants`, once for all contexts. The device has been `Opened`.
absl::StatusOr<MakeAccelerator> Load(const Device& device, DeviceCode code,
                                     absl::Span<const Value> constants,
                                     const std::string& cache_folder);

// Whether `Load` failed because a kernel, as built, allows fewer work-items in
// a group than it was scheduled for.
bool NeedsSmallerGroups(const absl::Status& status);

}  // namespace weft::opencl

#endif  // WEFT_RUNTIME_OPENCL_LAUNCHER_H_
