#include "runtime/library/parts.h"

namespace weft {

// NOLINTBEGIN(readability-identifier-naming)
extern "C" const char weft_x86_64[], weft_x86_64_end[], weft_aarch64[],
    weft_aarch64_end[], weft_opencl[], weft_opencl_end[], weft_header[],
    weft_header_end[], weft_x86_64_system[], weft_x86_64_system_end[],
    weft_aarch64_system[], weft_aarch64_system_end[];
// NOLINTEND(readability-identifier-naming)

std::string_view RuntimeObject(std::string_view architecture,
                               bool uses_opencl) {
  if (architecture == "aarch64")
    return uses_opencl ? "" : std::string_view(weft_aarch64, weft_aarch64_end);
  return uses_opencl ? std::string_view(weft_opencl, weft_opencl_end)
                     : std::string_view(weft_x86_64, weft_x86_64_end);
}

std::string_view SystemArchive(std::string_view architecture) {
  return architecture == "aarch64"
             ? std::string_view(weft_aarch64_system, weft_aarch64_system_end)
             : std::string_view(weft_x86_64_system, weft_x86_64_system_end);
}

std::string_view ApiHeaderText() { return {weft_header, weft_header_end}; }

}  // namespace weft
