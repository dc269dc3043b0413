// The OpenCL devices of this machine.

#ifndef WEFT_RUNTIME_OPENCL_DEVICES_H_
#define WEFT_RUNTIME_OPENCL_DEVICES_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace weft::opencl {

struct Device {
  void* id = nullptr;  // A `cl_device_id`.
  std::string name;
  std::string platform = {};
  std::string driver = {};
  // Why Weft cannot use it, such as "it has no compiler". Empty if it can.
  std::string obstacle = {};
  bool is_cpu = false;
  bool has_f64 = false;
  // Whether `f32` division and square roots can be rounded correctly.
  bool rounds_correctly = false;
  bool has_subnormals = false;
  int64_t max_items = 1;  // In a work-group.
  int64_t local_bytes = 0;
  int64_t max_buffer_bytes = 0;
  int64_t max_parameter_bytes = 0;
  int vector_bytes = 4;                     // As preferred for `f32`.
  std::shared_ptr<void> context = nullptr;  // A `cl_context`, once opened.
};

// Empty if there is no driver.
std::vector<Device> AllDevices();

// By its position in that list, or by a part of its name. With no choice, the
// first that is not a CPU, or else the first, of those that Weft can use.
absl::StatusOr<Device> FindDevice(std::string_view choice);

}  // namespace weft::opencl

#endif  // WEFT_RUNTIME_OPENCL_DEVICES_H_
