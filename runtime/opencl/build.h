// Builds OpenCL C for a device, or loads what was built before.

#ifndef WEFT_RUNTIME_OPENCL_BUILD_H_
#define WEFT_RUNTIME_OPENCL_BUILD_H_

#include <string>

#include "absl/status/statusor.h"
#include "runtime/opencl/api.h"
#include "runtime/opencl/devices.h"

namespace weft::opencl {

// One for each device, for the life of the process.
absl::StatusOr<cl_context> ContextFor(const Device& device);

// With no `cache_folder`, nothing is kept. A failure holds the build log.
absl::StatusOr<OwnedProgram> BuildProgram(const Device& device,
                                          const std::string& source,
                                          const std::string& cache_folder);

}  // namespace weft::opencl

#endif  // WEFT_RUNTIME_OPENCL_BUILD_H_
