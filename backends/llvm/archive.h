// Joins a model's kernels, its data and the runtime in a static library.

#ifndef WEFT_BACKENDS_LLVM_ARCHIVE_H_
#define WEFT_BACKENDS_LLVM_ARCHIVE_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/machine/image.h"

namespace weft {

// The only symbol that C code can name is `name` with `_library`, and archives
// of different names share none.
absl::StatusOr<std::string> MakeArchive(Image image, std::string_view name);

}  // namespace weft

#endif  // WEFT_BACKENDS_LLVM_ARCHIVE_H_
