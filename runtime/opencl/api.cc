#include "runtime/opencl/api.h"

#include <dlfcn.h>
#include <unistd.h>

#include <array>

#include "absl/strings/str_cat.h"

namespace weft::opencl {

const Functions& Loader() {
  static const Functions functions = [] {
    // Tools such as Oclgrind preload their own functions in place of a loader.
    void* library = RTLD_DEFAULT;
    if (dlsym(RTLD_DEFAULT, "clGetPlatformIDs") == nullptr)
      library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    Functions found = {.is_loaded = true};
#define WEFT_FIND(name)                                                       \
  found.name = reinterpret_cast<decltype(found.name)>(dlsym(library, #name)); \
  found.is_loaded &= found.name != nullptr;
    WEFT_OPENCL_FUNCTIONS(WEFT_FIND)
#undef WEFT_FIND
    return found;
  }();
  return functions;
}

absl::Status CheckNotForked() {
  static const pid_t first = getpid();
  if (getpid() == first) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "OpenCL cannot be used in a child that was forked after its parent used "
      "it");
}

std::atomic<uint32_t>& GenerationOf(cl_mem buffer) {
  // The count is a prime, since handles are aligned addresses.
  static std::array<std::atomic<uint32_t>, 4093> counters;
  return counters[reinterpret_cast<uintptr_t>(buffer) % counters.size()];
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
