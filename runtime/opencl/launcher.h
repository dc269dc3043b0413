// Runs a host program's kernels on an OpenCL device.

#ifndef WEFT_RUNTIME_OPENCL_LAUNCHER_H_
#define WEFT_RUNTIME_OPENCL_LAUNCHER_H_

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/machine/accelerator.h"
#include "runtime/opencl/built_code.h"
#include "runtime/opencl/devices.h"

namespace weft::opencl {

// Uploads the program's `constants`, once for all contexts. The kernels of
// `built` are in the program's order.
absl::StatusOr<MakeAccelerator> Load(const Device& device, BuiltCode built,
                                     absl::Span<const Value> constants);

}  // namespace weft::opencl

#endif  // WEFT_RUNTIME_OPENCL_LAUNCHER_H_
