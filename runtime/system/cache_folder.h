// Keeps a folder of cached files within a size.

#ifndef WEFT_RUNTIME_SYSTEM_CACHE_FOLDER_H_
#define WEFT_RUNTIME_SYSTEM_CACHE_FOLDER_H_

#include <cstdint>
#include <string>

namespace weft {

// Marks the file as the last to be removed.
void TouchCacheEntry(const std::string& path);

// Removes the files that were used least recently until the rest fit. Other
// processes may be doing the same, so errors are ignored.
void PruneCacheFolder(const std::string& folder, uint64_t most_bytes);

}  // namespace weft

#endif  // WEFT_RUNTIME_SYSTEM_CACHE_FOLDER_H_
