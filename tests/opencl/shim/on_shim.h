// Runs a test's command through the driver shim.

#ifndef WEFT_TESTS_OPENCL_SHIM_ON_SHIM_H_
#define WEFT_TESTS_OPENCL_SHIM_ON_SHIM_H_

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace weft {

// The start of a line for the shell. shim.cc lists the settings.
inline std::string OnShim(std::string_view settings) {
  return absl::StrCat(
      "OPENCL_LAYERS=",
      std::filesystem::absolute("tests/opencl/shim/libshim.so").string(),
      " WEFT_SHIM='", settings, "' ");
}

}  // namespace weft

#endif  // WEFT_TESTS_OPENCL_SHIM_ON_SHIM_H_
