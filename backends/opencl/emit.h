// Translates kernels to OpenCL C. See docs/opencl.md.

#ifndef WEFT_BACKENDS_OPENCL_EMIT_H_
#define WEFT_BACKENDS_OPENCL_EMIT_H_

#include <string>

#include "absl/status/statusor.h"
#include "ir/module.h"
#include "runtime/opencl/device_code.h"
#include "runtime/opencl/devices.h"

namespace weft::opencl {

// `kernels` names those that the host calls. The module is verified, and has
// been through `check-bounds`.
absl::StatusOr<DeviceCode> Emit(const Module& module, List<std::string> kernels,
                                const Device& device, bool strict_fp);

}  // namespace weft::opencl

#endif  // WEFT_BACKENDS_OPENCL_EMIT_H_
