#include "runtime/opencl/api.h"

#include <unistd.h>

#include "absl/strings/str_cat.h"

namespace weft::opencl {

absl::Status CheckNotForked() {
  static const pid_t first = getpid();
  if (getpid() == first) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "OpenCL cannot be used in a child that was forked after its parent used "
      "it");
}

absl::Status StatusOf(cl_int code, std::string_view action) {
  switch (code) {
    case CL_SUCCESS:
      return absl::OkStatus();
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY:
    case CL_OUT_OF_RESOURCES:
      return absl::ResourceExhaustedError(absl::StrCat(
          "cannot ", action,
          ": the OpenCL device is out of memory or other resources (error ",
          code, ")"));
    default:
      return absl::InternalError(
          absl::StrCat("cannot ", action, ": OpenCL error ", code));
  }
}

}  // namespace weft::opencl
