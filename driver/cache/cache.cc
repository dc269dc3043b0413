#include "driver/cache/cache.h"

#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "driver/cache/digest.h"
#include "driver/cache/sealed_image.h"
#include "runtime/status_macros.h"
#include "runtime/system/cache_folder.h"
#include "runtime/system/file.h"

namespace weft {
namespace {

bool IsUnchanged(const std::string& path, std::string_view digest) {
  const absl::StatusOr<std::string> now = DigestOfFile(path);
  return now.ok() && *now == digest;
}

// The weights are used where they then lie.
absl::StatusOr<Tensor> ReadAligned(const std::string& path) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) return absl::NotFoundError(path);
  WEFT_ASSIGN_OR_RETURN(
      Tensor bytes, Tensor::Allocate(DType::kU8, {static_cast<int64_t>(size)}));
  const absl::Status changed = absl::AbortedError("the file has changed");
  size_t filled = 0;
  WEFT_RETURN_IF_ERROR(ReadFileInPieces(path, [&](std::string_view piece) {
    if (piece.size() > size - filled) return absl::Status(changed);
    filled += piece.copy(bytes.data_as<char>() + filled, piece.size());
    return absl::OkStatus();
  }));
  if (filled < size) return changed;
  return bytes;
}

}  // namespace

CacheEntry::CacheEntry(const std::string& folder, const std::string& model_path,
                       std::optional<std::string_view> bytes,
                       std::string_view recipe)
    : folder_(folder),
      model_path_(bytes ? "" : model_path),
      model_digest_(bytes ? Digest({*bytes})
                          : DigestOfFile(model_path).value_or("")) {
  if (model_digest_.empty() || BuildId().empty()) return;
  // The path counts, since messages name it.
  path_ = std::filesystem::path(folder) /
          Digest({BuildId(), model_digest_, Digest({model_path}), recipe});
}

// The label has the entry's name, the declaration, and then each dependency's
// digest and path.
std::optional<CachedModel> CacheEntry::Read() const {
  const absl::StatusOr<Tensor> bytes = ReadAligned(path_);
  if (!bytes.ok()) return std::nullopt;
  absl::StatusOr<UnsealedImage> entry = Unseal(*bytes);
  if (!entry.ok()) return std::nullopt;
  const std::vector<std::string> lines = absl::StrSplit(entry->label, '\0');
  if (lines[0] != std::filesystem::path(path_).filename()) return std::nullopt;
  for (size_t i = 3; i < lines.size(); i += 2) {
    if (!IsUnchanged(lines[i], lines[i - 1])) return std::nullopt;
  }
  TouchCacheEntry(path_);
  return CachedModel{std::move(entry->image), lines[1]};
}

void CacheEntry::DependOn(const std::string& path) {
  if (!dependencies_.contains(path))
    dependencies_[path] = DigestOfFile(path).value_or("");
}

void CacheEntry::Write(const Image& image, std::string_view declaration,
                       uint64_t most_folder_bytes) const {
  if (path_.empty()) return;
  if (!model_path_.empty() && !IsUnchanged(model_path_, model_digest_)) return;
  std::string label = std::filesystem::path(path_).filename();
  (label += '\0') += declaration;
  for (const auto& [path, digest] : dependencies_) {
    if (!IsUnchanged(path, digest)) return;
    ((label += '\0') += digest + '\0') += path;
  }
  const SealedImage sealed(image, label);
  const FileContents file = {path_, sealed.pieces()};
  uint64_t bytes = 0;
  for (const std::string_view piece : file.pieces) bytes += piece.size();
  if (bytes > most_folder_bytes) return;
  std::error_code ignored;
  // An entry holds weights, which their owner may have kept only in memory.
  if (std::filesystem::create_directories(folder_, ignored))
    std::filesystem::permissions(folder_, std::filesystem::perms::owner_all,
                                 ignored);
  WriteFilesAtomically({file}).IgnoreError();
  PruneCacheFolder(folder_, most_folder_bytes);
}

}  // namespace weft
