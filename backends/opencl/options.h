// Which OpenCL device to compile for, and how.

#ifndef WEFT_BACKENDS_OPENCL_OPTIONS_H_
#define WEFT_BACKENDS_OPENCL_OPTIONS_H_

#include <cstdint>
#include <string>

namespace weft {

struct OpenClOptions {
  // A position in the list of devices, or a part of a name. Empty for the first
  // that is no CPU, or else the first.
  std::string device = {};
  bool forces_gpu_schedule = false;
  // In a work-group, if the device allows as many.
  int64_t most_items = 1024;
};

}  // namespace weft

#endif  // WEFT_BACKENDS_OPENCL_OPTIONS_H_
