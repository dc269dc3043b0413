// The steps of compiling that are particular to OpenCL.

#ifndef WEFT_DRIVER_OPENCL_TARGET_H_
#define WEFT_DRIVER_OPENCL_TARGET_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "driver/options.h"
#include "runtime/value.h"

namespace weft {

absl::StatusOr<GroupLimits> GroupLimitsFor(const CompileOptions& options);

// For a device that is a CPU, `host` with the device's vectors.
absl::StatusOr<TargetDescription> DescribeDevice(TargetDescription host,
                                                 const CompileOptions& options);

// These take a module that has been through the passes.
absl::StatusOr<std::string> EmitOpenCl(const Module& module,
                                       const CompileOptions& options);
absl::StatusOr<std::unique_ptr<Executable>> LinkOpenCl(
    const Module& module, std::string_view entry,
    const CompileOptions& options);

}  // namespace weft

#endif  // WEFT_DRIVER_OPENCL_TARGET_H_
