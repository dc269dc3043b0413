// A module's kernels, built so that each can be launched on one device.
//
// Only a built kernel shows how many work-items its registers leave room for.
// One that allows fewer than it was scheduled for is built again for smaller
// groups, in which each work-item takes turns at the work of several.

#ifndef WEFT_RUNTIME_OPENCL_BUILT_CODE_H_
#define WEFT_RUNTIME_OPENCL_BUILT_CODE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "runtime/opencl/api.h"
#include "runtime/opencl/device_code.h"
#include "runtime/opencl/devices.h"

namespace weft::opencl {

// The program of each stage, by its name.
using Programs = std::map<std::string, std::shared_ptr<_cl_program>>;

struct BuiltCode {
  // Each stage has the work-items that it is to be launched with.
  DeviceCode code;
  std::string cache_folder;
  Programs programs = {};
  // The fewest work-items that a group was cut down to.
  int64_t most_items = INT64_MAX;
};

// The device has been `Opened`. Fails if it lacks something that `code` needs.
absl::StatusOr<BuiltCode> BuildCode(const Device& device, DeviceCode code,
                                    const std::string& cache_folder);

// Whether `BuildCode` failed because a kernel, as built, takes more local
// memory than the device has.
bool LacksLocalMemory(const absl::Status& status);

absl::StatusOr<OwnedKernel> NewKernel(cl_program program,
                                      const std::string& name);

}  // namespace weft::opencl

#endif  // WEFT_RUNTIME_OPENCL_BUILT_CODE_H_
