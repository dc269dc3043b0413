// Reads and writes whole files, with errors that name the path and the cause.

#ifndef WEFT_RUNTIME_SYSTEM_FILE_H_
#define WEFT_RUNTIME_SYSTEM_FILE_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace weft {

// Reads to the end of a file or a pipe.
absl::StatusOr<std::string> ReadFile(const std::string& path);

// Hands `take` the same bytes piece by piece, until it gives an error. Files
// are never mapped, since one that is overwritten would then end the process.
absl::Status ReadFileInPieces(
    const std::string& path,
    const std::function<absl::Status(std::string_view)>& take);

// Writes all of `bytes`. Gives an errno, or 0.
int WriteToDescriptor(int descriptor, std::string_view bytes);

struct FileContents {
  std::string path;
  std::vector<std::string_view> pieces;  // Written one after another.
  bool is_executable = false;
};

// Writes every file under a temporary name, then renames them all, so a failed
// write changes none of them. Their folders must exist. A link is followed, and
// a device or pipe, such as /dev/stdout, is written in place.
absl::Status WriteFilesAtomically(absl::Span<const FileContents> files);

// Whether this is the stub that Git LFS leaves until the real file is fetched.
bool IsGitLfsPointer(std::string_view contents);

}  // namespace weft

#endif  // WEFT_RUNTIME_SYSTEM_FILE_H_
