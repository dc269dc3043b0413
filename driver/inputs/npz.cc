#include "driver/inputs/npz.h"

#include <minizip/unzip.h>

#include <cstdint>
#include <memory>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "runtime/npy.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"

namespace weft {
namespace {

constexpr unsigned kPieceBytes = 1 << 20;

// Says why a file did not open as an archive.
absl::Status RefuseArchive(const std::string& path) {
  bool is_pointer = false;
  const absl::Status read = ReadFileInPieces(path, [&](std::string_view head) {
    is_pointer = IsGitLfsPointer(head);
    return absl::CancelledError();
  });
  if (!read.ok() && !absl::IsCancelled(read)) return read;
  return absl::InvalidArgumentError(absl::StrCat(
      path, is_pointer
                ? " is a Git LFS pointer; fetch the file with `git lfs pull`"
                : " is empty, truncated or no zip archive; write it with "
                  "numpy.savez"));
}

// Reads the member at which `archive` stands.
absl::StatusOr<NamedTensor> ReadMember(unzFile archive,
                                       const std::string& path) {
  std::string name(UINT16_MAX, '\0');
  unz_file_info64 info = {};
  unzGetCurrentFileInfo64(archive, &info, name.data(), name.size(), nullptr, 0,
                          nullptr, 0);
  name.resize(info.size_filename);
  const auto refuse = [&](std::string_view reason) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, ": `", absl::Utf8SafeCEscape(name), "`: ", reason));
  };
  if (unzOpenCurrentFile(archive) != UNZ_OK)
    return refuse("it is damaged, or compressed as NumPy does not");
  // The stated size is not trusted, so memory grows only with what is read.
  std::string bytes;
  const auto piece = std::make_unique_for_overwrite<char[]>(kPieceBytes);
  int count = 0;
  while ((count = unzReadCurrentFile(archive, piece.get(), kPieceBytes)) > 0)
    bytes.append(piece.get(), count);
  // Closing checks the checksum.
  if (unzCloseCurrentFile(archive) != UNZ_OK || count < 0)
    return refuse("it is damaged");
  absl::StatusOr<Tensor> tensor = ParseNpy(bytes);
  if (!tensor.ok()) tensor = refuse(tensor.status().message());
  return NamedTensor{std::string(absl::StripSuffix(name, ".npy")),
                     std::move(tensor)};
}

}  // namespace

absl::StatusOr<std::vector<NamedTensor>> ReadNpz(const std::string& path) {
  const std::unique_ptr<void, int (*)(unzFile)> archive(unzOpen64(path.c_str()),
                                                        unzClose);
  if (archive == nullptr) return RefuseArchive(path);
  std::vector<NamedTensor> tensors;
  for (int step = unzGoToFirstFile(archive.get());
       step != UNZ_END_OF_LIST_OF_FILE; step = unzGoToNextFile(archive.get())) {
    if (step != UNZ_OK) {
      return absl::InvalidArgumentError(
          absl::StrCat(path, " is damaged, or holds no arrays"));
    }
    WEFT_ASSIGN_OR_RETURN(tensors.emplace_back(),
                          ReadMember(archive.get(), path));
  }
  return tensors;
}

}  // namespace weft
