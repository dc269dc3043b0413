// What the schedules for a device need to know about its work-groups.

#ifndef WEFT_TARGET_GROUP_LIMITS_H_
#define WEFT_TARGET_GROUP_LIMITS_H_

#include <cstdint>

namespace weft {

// What a work-group of an OpenCL device may use. With one work-item, kernels
// get the schedules of a CPU.
struct GroupLimits {
  int64_t items = 1;
  int64_t local_bytes = 0;
};

}  // namespace weft

#endif  // WEFT_TARGET_GROUP_LIMITS_H_
