// The steps of compiling that are particular to OpenCL.

#ifndef WEFT_DRIVER_OPENCL_TARGET_H_
#define WEFT_DRIVER_OPENCL_TARGET_H_

#include <string>

#include "absl/status/statusor.h"
#include "driver/options.h"
#include "runtime/machine/program_context.h"
#include "runtime/opencl/device_code.h"

namespace weft {

absl::StatusOr<GroupLimits> GroupLimitsFor(const CompileOptions& options);

// For a device that is a CPU, `host` with the device's vectors.
absl::StatusOr<TargetDescription> DescribeDevice(TargetDescription host,
                                                 const CompileOptions& options);

// These take a module that has been through the passes.
absl::StatusOr<std::string> EmitOpenCl(const Module& module,
                                       const CompileOptions& options);
absl::StatusOr<opencl::DeviceCode> GenerateDeviceCode(
    const Module& module, List<std::string> kernels,
    const CompileOptions& options);

absl::StatusOr<LinkedKernels> LoadDeviceCode(const opencl::DeviceCode& code,
                                             const Program& program,
                                             const CompileOptions& options);

// Differs wherever the code for two devices may differ.
absl::StatusOr<std::string> FingerprintDevice(const CompileOptions& options);

}  // namespace weft

#endif  // WEFT_DRIVER_OPENCL_TARGET_H_
