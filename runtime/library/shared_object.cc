#include "runtime/library/shared_object.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"
#include "runtime/system/memory_limit.h"
#include "runtime/system/processor.h"

namespace weft {
namespace {

constexpr char kOwnDescriptors[] = "/proc/self/fd/";

std::string TemporaryFolder() {
  const char* const folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

// A file with no name, whose pages the system can write out when it needs the
// memory. Negative if there is none that code can run from.
int NewTemporaryFile() {
  const int descriptor =
      open(TemporaryFolder().c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, 0700);
  struct statvfs mount;
  if (descriptor < 0 ||
      (fstatvfs(descriptor, &mount) == 0 && (mount.f_flag & ST_NOEXEC) == 0))
    return descriptor;
  close(descriptor);
  return -1;
}

int NewMemoryFile() { return memfd_create("weft", MFD_CLOEXEC); }

absl::Status CannotCopy(int error) {
  return absl::ResourceExhaustedError(absl::StrCat(
      "cannot copy it to $TMPDIR or to memory: ", std::strerror(error)));
}

// Gives the descriptor of the copy.
absl::StatusOr<int> CopyTo(int descriptor, const std::string& path) {
  if (descriptor < 0) return CannotCopy(errno);
  const absl::Status status =
      ReadFileInPieces(path, [&](std::string_view piece) {
        const int error = WriteToDescriptor(descriptor, piece);
        return error == 0 ? absl::OkStatus() : CannotCopy(error);
      });
  if (status.ok()) return descriptor;
  close(descriptor);
  return status;
}

template <class T>
bool ReadAt(int descriptor, size_t offset, T& item) {
  return pread(descriptor, &item, sizeof(item), offset) == sizeof(item);
}

// The loader would crash on a file that was cut short.
absl::StatusOr<Elf64_Ehdr> ReadHeader(int descriptor, size_t size) {
  Elf64_Ehdr header;
  if (!ReadAt(descriptor, 0, header) ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    std::string start(std::min<size_t>(size, 1024), '\0');
    const bool is_pointer =
        pread(descriptor, start.data(), start.size(), 0) > 0 &&
        IsGitLfsPointer(start);
    return absl::InvalidArgumentError(
        is_pointer
            ? "it is a Git LFS pointer; fetch the file with `git lfs pull`"
            : "it is not a shared library");
  }
  if (header.e_shoff + (size_t{header.e_shnum} * header.e_shentsize) > size)
    return absl::InvalidArgumentError("it is truncated");
  WEFT_RETURN_IF_ERROR(CheckHostRuns(
      {header.e_machine == EM_AARCH64 ? "aarch64" : "x86_64", {}}));
  return header;
}

// Libraries with version 1 of the C API are marked never to be unloaded.
absl::Status AllowUnloading(int descriptor, const Elf64_Ehdr& header) {
  Elf64_Phdr segment;
  for (size_t i = 0;
       i < header.e_phnum &&
       ReadAt(descriptor, header.e_phoff + (i * sizeof(segment)), segment);
       ++i) {
    if (segment.p_type != PT_DYNAMIC) continue;
    Elf64_Dyn entry;
    for (size_t at = segment.p_offset;
         ReadAt(descriptor, at, entry) && entry.d_tag != DT_NULL;
         at += sizeof(entry)) {
      if (entry.d_tag != DT_FLAGS_1) continue;
      entry.d_un.d_val &= ~Elf64_Xword{DF_1_NODELETE};
      if (pwrite(descriptor, &entry, sizeof(entry), at) < 0)
        return CannotCopy(errno);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const SharedObject>> SharedObject::Load(
    const std::string& path) {
  // The loader takes only a path. Without /proc, as in a chroot, the copy needs
  // a name of its own until it is loaded.
  const bool has_proc = access(kOwnDescriptors, X_OK) == 0;
  std::string name = TemporaryFolder() + "/weft-XXXXXX";
  absl::StatusOr<int> copy = CopyTo(
      has_proc ? NewTemporaryFile() : mkostemp(name.data(), O_CLOEXEC), path);
  const absl::Cleanup remove_name = [&] {
    if (!has_proc) unlink(name.c_str());
  };
  if (!copy.ok() && has_proc) copy = CopyTo(NewMemoryFile(), path);
  WEFT_RETURN_IF_ERROR(copy.status());
  const std::shared_ptr<SharedObject> object(new SharedObject(
      *copy, has_proc ? absl::StrCat(kOwnDescriptors, *copy) : name));
  const size_t size = lseek(*copy, 0, SEEK_END);
  WEFT_ASSIGN_OR_RETURN(const Elf64_Ehdr header, ReadHeader(*copy, size));
  if (size > MappableBytes()) return OutOfMemoryError();
  WEFT_RETURN_IF_ERROR(AllowUnloading(*copy, header));
  object->handle_ = dlopen(object->name_.c_str(), RTLD_NOW);
  if (object->handle_ == nullptr) return absl::InvalidArgumentError(dlerror());
  return object;
}

SharedObject::~SharedObject() {
  if (handle_ != nullptr) {
    dlclose(handle_);
    // If the loader has kept it all the same, its name must stay taken.
    if (dlopen(name_.c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr) return;
  }
  close(descriptor_);
}

void* SharedObject::Find(const char* symbol) const {
  return dlsym(handle_, symbol);
}

}  // namespace weft
