// Reads and writes whole files, with errors that name the path and the cause.

#ifndef WEFT_RUNTIME_FILE_H_
#define WEFT_RUNTIME_FILE_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace weft {

// Reads to the end of a file or a pipe.
absl::StatusOr<std::string> ReadFile(const std::string& path);

// A file's bytes, read-only, paged in as they are used. What cannot be mapped,
// such as a pipe, is read into memory instead.
class MappedFile {
 public:
  static absl::StatusOr<std::shared_ptr<MappedFile>> Open(
      const std::string& path);

  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view contents() const {
    return mapping_.empty() ? unmapped_ : mapping_;
  }

 private:
  MappedFile() = default;

  std::string_view mapping_;
  std::string unmapped_;
};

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

#endif  // WEFT_RUNTIME_FILE_H_
