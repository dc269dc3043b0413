#include "runtime/system/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <new>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "runtime/status_macros.h"
#include "runtime/system/memory_limit.h"
#include "runtime/system/pages.h"

namespace weft {
namespace {

constexpr char kOwnDescriptors[] = "/proc/self/fd/";

absl::Status FileError(const char* verb, const std::string& path, int error) {
  std::string cause =
      error == EISDIR ? "it is a folder, not a file" : std::strerror(error);
  cause[0] = absl::ascii_tolower(cause[0]);
  return {absl::ErrnoToStatusCode(error),
          absl::StrCat("cannot ", verb, " '", path, "': ", cause)};
}

// Gives an errno, or 0.
int WritePieces(int descriptor, const FileContents& file) {
  for (const std::string_view piece : file.pieces) {
    if (const int error = WriteToDescriptor(descriptor, piece)) return error;
  }
  return 0;
}

// Some file systems report errors only on closing.
absl::Status Close(int descriptor, const FileContents& file, int error) {
  if (close(descriptor) != 0 && error == 0) error = errno;
  return error == 0 ? absl::OkStatus() : FileError("write", file.path, error);
}

absl::Status WriteInPlace(const FileContents& file) {
  const int descriptor = open(file.path.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) return FileError("write", file.path, errno);
  return Close(descriptor, file, WritePieces(descriptor, file));
}

// Temporary files that are removed unless they are committed.
class StagedFiles {
 public:
  StagedFiles() = default;
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;

  ~StagedFiles() {
    for (size_t i = committed_; i < files_.size(); ++i) {
      unlink(files_[i].temporary.c_str());
    }
  }

  absl::Status Add(const FileContents& file) {
    if (file.path.empty()) return FileError("write", file.path, ENOENT);
    std::error_code error;
    const std::filesystem::path destination =
        std::filesystem::weakly_canonical(file.path, error);
    if (error) return FileError("write", file.path, error.value());

    // Beside the destination, as a rename cannot cross file systems. Where a
    // file can be written with no name, a process that is killed leaves
    // nothing.
    const std::filesystem::path folder =
        destination.has_parent_path() ? destination.parent_path() : ".";
    const mode_t mode = file.is_executable ? 0777 : 0666;
    int descriptor =
        access(kOwnDescriptors, X_OK) == 0
            ? open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode)
            : -1;
    const bool is_nameless = descriptor >= 0;
    if (const int failure = is_nameless ? WritePieces(descriptor, file) : 0)
      return Close(descriptor, file, failure);
    static std::atomic<int> serial = 0;
    while (true) {
      const std::string temporary =
          folder / absl::StrCat(".weft-", getpid(), "-", serial++, ".tmp");
      const bool is_made =
          is_nameless
              ? linkat(AT_FDCWD,
                       absl::StrCat(kOwnDescriptors, descriptor).c_str(),
                       AT_FDCWD, temporary.c_str(), AT_SYMLINK_FOLLOW) == 0
              : (descriptor =
                     open(temporary.c_str(),
                          O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)) >= 0;
      if (is_made) {
        files_.push_back({temporary, destination});
        return Close(descriptor, file,
                     is_nameless ? 0 : WritePieces(descriptor, file));
      }
      if (errno != EEXIST) return Close(descriptor, file, errno);
    }
  }

  absl::Status Commit() {
    for (; committed_ < files_.size(); ++committed_) {
      const File& file = files_[committed_];
      if (std::rename(file.temporary.c_str(), file.destination.c_str()) != 0) {
        return FileError("write", file.destination, errno);
      }
    }
    return absl::OkStatus();
  }

 private:
  struct File {
    std::string temporary;
    std::string destination;
  };

  std::vector<File> files_;
  size_t committed_ = 0;
};

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  try {
    std::string contents;
    if (struct stat info;
        stat(path.c_str(), &info) == 0 && S_ISREG(info.st_mode)) {
      contents.reserve(info.st_size);
      PreferHugePages(contents.data(), contents.capacity());
    }
    WEFT_RETURN_IF_ERROR(ReadFileInPieces(path, [&](std::string_view piece) {
      contents += piece;
      return absl::OkStatus();
    }));
    return contents;
  } catch (const std::bad_alloc&) {
    return OutOfMemoryError(absl::StrCat("reading '", path, "'"));
  }
}

absl::Status ReadFileInPieces(
    const std::string& path,
    const std::function<absl::Status(std::string_view)>& take) {
  constexpr size_t kPieceBytes = size_t{96} << 10;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return FileError("read", path, errno);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  const auto piece = std::make_unique_for_overwrite<char[]>(kPieceBytes);
  while (const ssize_t count = read(descriptor, piece.get(), kPieceBytes)) {
    if (count > 0) {
      WEFT_RETURN_IF_ERROR(take({piece.get(), static_cast<size_t>(count)}));
    } else if (errno != EINTR) {
      return FileError("read", path, errno);
    }
  }
  return absl::OkStatus();
}

int WriteToDescriptor(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return errno;
    if (count > 0) bytes.remove_prefix(count);
  }
  return 0;
}

absl::Status WriteFilesAtomically(absl::Span<const FileContents> files) {
  StagedFiles staged;
  std::vector<const FileContents*> streams;
  for (const FileContents& file : files) {
    struct stat info;
    const bool exists = stat(file.path.c_str(), &info) == 0;
    // Catch now what would otherwise fail after some files had been renamed.
    if (!exists && errno != ENOENT) return FileError("write", file.path, errno);
    if (!exists || S_ISREG(info.st_mode)) {
      WEFT_RETURN_IF_ERROR(staged.Add(file));
    } else if (S_ISDIR(info.st_mode)) {
      return FileError("write", file.path, EISDIR);
    } else {
      streams.push_back(&file);
    }
  }
  for (const FileContents* stream : streams) {
    WEFT_RETURN_IF_ERROR(WriteInPlace(*stream));
  }
  return staged.Commit();
}

bool IsGitLfsPointer(std::string_view contents) {
  constexpr size_t kMaxPointerBytes = 1024;
  return contents.size() < kMaxPointerBytes &&
         contents.starts_with("version https://git-lfs.");
}

}  // namespace weft
