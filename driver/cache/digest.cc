#include "driver/cache/digest.h"

#include <link.h>
// This is xxhash.h, with the widest vectors that the processor has.
#include <xxh_x86dispatch.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <new>
#include <system_error>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"

namespace weft {
namespace {

int FindBuildId(dl_phdr_info* object, size_t /*size*/, void* id) {
  const absl::Span<const Elf64_Phdr> segments(object->dlpi_phdr,
                                              object->dlpi_phnum);
  const uintptr_t here =
      reinterpret_cast<uintptr_t>(&FindBuildId) - object->dlpi_addr;
  if (std::ranges::none_of(segments, [&](const Elf64_Phdr& segment) {
        return segment.p_type == PT_LOAD &&
               here - segment.p_vaddr < segment.p_memsz;
      }))
    return 0;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const char* const notes =
        reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr);
    const auto aligned = [&](size_t at) {
      return (at + segment.p_align - 1) & -segment.p_align;
    };
    for (size_t at = 0; at < segment.p_memsz;) {
      const auto& note = *reinterpret_cast<const Elf64_Nhdr*>(notes + at);
      at = aligned(at + sizeof(note) + note.n_namesz);
      if (note.n_type == NT_GNU_BUILD_ID)
        *static_cast<std::string*>(id) =
            absl::BytesToHexString({notes + at, note.n_descsz});
      at = aligned(at + note.n_descsz);
    }
  }
  return 1;
}

class Hasher {
 public:
  Hasher() {
    if (state_ == nullptr) throw std::bad_alloc();
    XXH3_128bits_reset(state_.get());
  }

  void Add(std::string_view piece) {
    XXH3_128bits_update(state_.get(), piece.data(), piece.size());
  }

  std::string Hexadecimal() const {
    const XXH128_hash_t hash = XXH3_128bits_digest(state_.get());
    return absl::StrCat(absl::Hex(hash.high64, absl::kZeroPad16),
                        absl::Hex(hash.low64, absl::kZeroPad16));
  }

 private:
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state_ = {
      XXH3_createState(), XXH3_freeState};
};

}  // namespace

std::string Digest(absl::Span<const std::string_view> pieces) {
  Hasher hasher;
  for (const std::string_view piece : pieces) hasher.Add(piece);
  return hasher.Hexadecimal();
}

std::string DigestOfTensor(const Tensor& tensor) {
  return Digest(
      {FormatTensorType(tensor.dtype(), tensor.shape()),
       {tensor.data_as<char>(), static_cast<size_t>(tensor.byte_size())}});
}

absl::StatusOr<std::string> DigestOfFile(const std::string& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error))
    return absl::NotFoundError(absl::StrCat(path, " is no regular file"));
  Hasher hasher;
  WEFT_RETURN_IF_ERROR(ReadFileInPieces(path, [&](std::string_view piece) {
    hasher.Add(piece);
    return absl::OkStatus();
  }));
  return hasher.Hexadecimal();
}

const std::string& BuildId() {
  static const std::string& id = *[] {
    auto* const found = new std::string;
    dl_iterate_phdr(FindBuildId, found);
    return found;
  }();
  return id;
}

}  // namespace weft
