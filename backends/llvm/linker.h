// Makes a shared library of an archive, with the lld that Weft holds. It needs
// nothing of the machine's, not even the libraries that it links against.

#ifndef WEFT_BACKENDS_LLVM_LINKER_H_
#define WEFT_BACKENDS_LLVM_LINKER_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace weft {

struct LinkOptions {
  std::string_view architecture;
  std::string_view name;       // As given to `MakeArchive`.
  std::string_view file_name;  // By which programs look for it.
  bool uses_opencl = false;
};

// The library exports its function under that name, and as `weft_library`.
absl::StatusOr<std::string> LinkSharedLibrary(std::string_view archive,
                                              const LinkOptions& options);

}  // namespace weft

#endif  // WEFT_BACKENDS_LLVM_LINKER_H_
