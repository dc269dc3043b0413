#include "runtime/system/cache_folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <system_error>
#include <utility>
#include <vector>

namespace weft {

void TouchCacheEntry(const std::string& path) {
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
}

void PruneCacheFolder(const std::string& folder, uint64_t most_bytes) {
  namespace fs = std::filesystem;
  std::error_code error;
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (fs::directory_iterator it(folder, error), end; !error && it != end;
       it.increment(error)) {
    entries.emplace_back(it->last_write_time(error), it->path());
  }
  std::ranges::sort(entries, std::greater());
  uint64_t total = 0;
  for (const auto& [time, path] : entries) {
    const uint64_t bytes = fs::file_size(path, error);
    total += error ? 0 : bytes;
    if (total > most_bytes) fs::remove(path, error);
  }
}

}  // namespace weft
