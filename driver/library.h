// Compiles a model ahead of time. See docs/deploying.md.

#ifndef WEFT_DRIVER_LIBRARY_H_
#define WEFT_DRIVER_LIBRARY_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "driver/options.h"
#include "ir/module.h"

namespace weft {

// Writes a shared library, or an archive if `path` ends in `.a`, and a C header
// beside it; after an error, neither. `name` starts the name of the library's
// function, and is made from the file's if empty.
absl::Status WriteLibrary(Module module, std::string_view entry,
                          const CompileOptions& options,
                          const std::string& path, std::string_view name = {});

}  // namespace weft

#endif  // WEFT_DRIVER_LIBRARY_H_
