// Keeps compiled models in files. See docs/deploying.md.

#ifndef WEFT_DRIVER_CACHE_CACHE_H_
#define WEFT_DRIVER_CACHE_CACHE_H_

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/machine/image.h"

namespace weft {

struct CachedModel {
  Image image;
  std::string declaration;
};

// Any fault of an entry or of its folder only costs a compilation.
class CacheEntry {
 public:
  // `recipe` says all that decides the result, but the contents of the model
  // and of files. A model that is given as `bytes` has no file.
  CacheEntry(const std::string& folder, const std::string& model_path,
             std::optional<std::string_view> bytes, std::string_view recipe);

  std::optional<CachedModel> Read() const;

  // To be called before compiling reads a file other than the model's.
  void DependOn(const std::string& path);
  // Writes nothing if a file has changed since it was read.
  void Write(const Image& image, std::string_view declaration,
             uint64_t most_folder_bytes) const;

 private:
  std::string folder_;
  std::string model_path_;  // Empty if the model has no file.
  std::string model_digest_;
  std::string path_;  // Empty if nothing can be cached.
  std::map<std::string, std::string> dependencies_;  // A digest for each path.
};

}  // namespace weft

#endif  // WEFT_DRIVER_CACHE_CACHE_H_
