#include "driver/variants/kept_source.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"

namespace weft {
namespace {

auto InOrder(const timespec& time) {
  return std::pair(time.tv_sec, time.tv_nsec);
}

absl::Status Changed(const std::string& path) {
  return absl::FailedPreconditionError(
      absl::StrCat("this call needs the model to be compiled again, but ", path,
                   " has changed since it was opened; open the model anew"));
}

}  // namespace

absl::StatusOr<std::shared_ptr<const KeptSource>> KeptSource::Keep(
    const OnnxSource& source, std::shared_ptr<const void> bytes_owner) {
  const auto kept = std::make_shared<KeptSource>();
  kept->source_ = source;
  timespec_get(&kept->kept_at_, TIME_UTC);
  for (auto& [name, tensor] : kept->source_.constants) {
    WEFT_ASSIGN_OR_RETURN(tensor, tensor.Clone());
  }
  // The process may change its folder before external data is read again.
  if (!source.bytes || std::filesystem::path(source.path).has_parent_path())
    kept->source_.path = std::filesystem::absolute(source.path);
  if (!source.bytes) {
    kept->file_ = open(source.path.c_str(), O_RDONLY | O_CLOEXEC);
    if (kept->file_ < 0 || fstat(kept->file_, &kept->as_kept_) != 0)
      return absl::ErrnoToStatus(
          errno, absl::StrCat("cannot keep ", source.path, " open"));
  } else if (bytes_owner == nullptr) {
    const auto copy = std::make_shared<const std::string>(*source.bytes);
    kept->source_.bytes = *copy;
    bytes_owner = copy;
  }
  kept->bytes_owner_ = std::move(bytes_owner);
  return kept;
}

KeptSource::~KeptSource() {
  if (file_ >= 0) close(file_);
}

absl::Status KeptSource::Use(
    absl::FunctionRef<absl::Status(OnnxSource, const BeforeReading&)> use)
    const {
  OnnxSource source = source_;
  std::string contents;
  if (file_ >= 0) {
    WEFT_ASSIGN_OR_RETURN(contents,
                          ReadFile(absl::StrCat("/proc/self/fd/", file_)));
    source.bytes = contents;
    struct stat now = {};
    if (fstat(file_, &now) != 0 || now.st_size != as_kept_.st_size ||
        InOrder(now.st_mtim) != InOrder(as_kept_.st_mtim))
      return Changed(source.path);
  }
  absl::Status changed;
  const absl::Status status =
      use(std::move(source), [&](const std::string& path) {
        struct stat data = {};
        if (stat(path.c_str(), &data) == 0 &&
            InOrder(data.st_ctim) > InOrder(kept_at_))
          changed.Update(Changed(path));
      });
  return changed.ok() ? status : changed;
}

}  // namespace weft
