// The parts of every compiled library, as the compiler carries them.

#ifndef WEFT_RUNTIME_LIBRARY_PARTS_H_
#define WEFT_RUNTIME_LIBRARY_PARTS_H_

#include <string_view>

namespace weft {

// The object file of the runtime. Empty if there is none for that target.
std::string_view RuntimeObject(std::string_view architecture, bool uses_opencl);

// An archive of what a shared library is linked against: stubs of the system's
// libraries, and the compiler's start-up and helper code.
std::string_view SystemArchive(std::string_view architecture);

// A shared library exports this symbol if its kernels run on OpenCL.
inline constexpr char kOpenClMarker[] = "weft_uses_opencl";

// The text of weft_api.h.
std::string_view ApiHeaderText();

}  // namespace weft

#endif  // WEFT_RUNTIME_LIBRARY_PARTS_H_
