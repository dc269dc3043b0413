// OpenCL 1.2, with handles that release themselves and errors as statuses.

#ifndef WEFT_RUNTIME_OPENCL_API_H_
#define WEFT_RUNTIME_OPENCL_API_H_

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "absl/status/status.h"

namespace weft::opencl {

#define WEFT_OPENCL_FUNCTIONS(X) \
  X(clBuildProgram)              \
  X(clCreateBuffer)              \
  X(clCreateCommandQueue)        \
  X(clCreateContext)             \
  X(clCreateKernel)              \
  X(clCreateProgramWithBinary)   \
  X(clCreateProgramWithSource)   \
  X(clEnqueueCopyBuffer)         \
  X(clEnqueueNDRangeKernel)      \
  X(clEnqueueReadBuffer)         \
  X(clEnqueueWriteBuffer)        \
  X(clFinish)                    \
  X(clGetDeviceIDs)              \
  X(clGetDeviceInfo)             \
  X(clGetKernelWorkGroupInfo)    \
  X(clGetPlatformIDs)            \
  X(clGetPlatformInfo)           \
  X(clGetProgramBuildInfo)       \
  X(clGetProgramInfo)            \
  X(clReleaseCommandQueue)       \
  X(clReleaseContext)            \
  X(clReleaseKernel)             \
  X(clReleaseMemObject)          \
  X(clReleaseProgram)            \
  X(clSetKernelArg)

struct Functions {
  bool is_loaded = false;
  // NOLINTNEXTLINE(bugprone-macro-parentheses)
#define WEFT_DECLARE(name) decltype(&::name) name = nullptr;
  WEFT_OPENCL_FUNCTIONS(WEFT_DECLARE)
#undef WEFT_DECLARE
};

// The first call opens the system's OpenCL loader, so that a machine needs none
// for the other targets. Whoever holds a device may take it to be loaded.
const Functions& Loader();

// A driver runs a whole compiler on the stack of the thread that calls it.
inline constexpr size_t kDriverStackBytes = size_t{4} << 20;

// A driver's threads do not survive `fork`, so it would hang in the child. This
// fails in every process but the first that called it.
absl::Status CheckNotForked();

// A number that changes whenever a buffer with this handle is released. Handles
// share these counters, so it may change at other times too.
std::atomic<uint32_t>& GenerationOf(cl_mem buffer);

template <auto kRelease>
struct Releaser {
  template <class T>
  void operator()(T* object) const {
    if constexpr (std::is_same_v<T*, cl_mem>) ++GenerationOf(object);
    if (CheckNotForked().ok()) (Loader().*kRelease)(object);
  }
};
template <class T, auto kRelease>
using Owned = std::unique_ptr<std::remove_pointer_t<T>, Releaser<kRelease>>;

using OwnedContext = Owned<cl_context, &Functions::clReleaseContext>;
using OwnedQueue = Owned<cl_command_queue, &Functions::clReleaseCommandQueue>;
using OwnedProgram = Owned<cl_program, &Functions::clReleaseProgram>;
using OwnedKernel = Owned<cl_kernel, &Functions::clReleaseKernel>;
using OwnedBuffer = Owned<cl_mem, &Functions::clReleaseMemObject>;

// `action` completes "cannot ...".
absl::Status StatusOf(cl_int code, std::string_view action);

// The answer of a `clGet...Info` function that gives text.
template <class Query, class... Subject>
std::string TextFrom(Query query, Subject... subject) {
  size_t size = 0;
  query(subject..., 0, nullptr, &size);
  std::string text(size, '\0');
  query(subject..., size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

}  // namespace weft::opencl

#endif  // WEFT_RUNTIME_OPENCL_API_H_
