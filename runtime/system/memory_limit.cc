#include "runtime/system/memory_limit.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"

namespace weft {
namespace {

// glibc reserves this much address space for each thread that allocates.
constexpr size_t kMallocArenaBytes = size_t{64} << 20;

struct MemoryLimit {
  const char* subject;
  const char* command;
  size_t bytes;
  size_t used;

  size_t left() const { return bytes - std::min(bytes, used); }
};

// A column of /proc/self/statm, in bytes. It allocates nothing.
size_t BytesInUse(int column) {
  std::array<char, 256> text = {};
  const int descriptor = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return 0;
  const bool is_read = read(descriptor, text.data(), text.size() - 1) > 0;
  close(descriptor);
  size_t pages = 0;
  char* next = text.data();
  for (int i = 0; is_read && i <= column; ++i)
    pages = std::strtoull(next, &next, 10);
  return pages * sysconf(_SC_PAGESIZE);
}

std::optional<MemoryLimit> TightestLimit() {
  std::optional<MemoryLimit> tightest;
  const auto consider = [&](auto resource, int column, const char* subject,
                            const char* command) {
    rlimit given;
    if (getrlimit(resource, &given) != 0 || given.rlim_cur == RLIM_INFINITY)
      return;
    const MemoryLimit limit = {subject, command, given.rlim_cur,
                               BytesInUse(column)};
    if (!tightest || limit.left() < tightest->left()) tightest = limit;
  };
  consider(RLIMIT_AS, 0, "address space", "ulimit -v");
  consider(RLIMIT_DATA, 5, "data", "ulimit -d");
  return tightest;
}

}  // namespace

size_t MappableBytes() {
  const std::optional<MemoryLimit> limit = TightestLimit();
  return limit ? limit->left() : SIZE_MAX;
}

size_t AffordableThreads(size_t wanted, size_t stack_bytes) {
  if (wanted <= 1) return 1;
  return std::min(
      wanted, 1 + (MappableBytes() / 4 / (stack_bytes + kMallocArenaBytes)));
}

absl::Status OutOfMemoryError(std::string_view purpose) {
  std::string text = "out of memory";
  if (!purpose.empty()) absl::StrAppend(&text, " for ", purpose);
  if (const std::optional<MemoryLimit> limit = TightestLimit()) {
    absl::StrAppend(&text, ": the process's ", limit->subject,
                    " is limited to ", limit->bytes >> 20, " MiB; raise `",
                    limit->command, "`, or use a smaller model or input");
  } else {
    text += ": use a smaller model or input, or a machine with more memory";
  }
  return absl::ResourceExhaustedError(text);
}

}  // namespace weft
