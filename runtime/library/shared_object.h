// Loads a private copy of a shared library. `dlopen` would map the file itself,
// and crash once that was overwritten. It also knows a library by its name, and
// would give the old code for a file that has changed.

#ifndef WEFT_RUNTIME_LIBRARY_SHARED_OBJECT_H_
#define WEFT_RUNTIME_LIBRARY_SHARED_OBJECT_H_

#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"

namespace weft {

class SharedObject {
 public:
  // An error gives the reason, and leaves it to the caller to name the file.
  static absl::StatusOr<std::shared_ptr<const SharedObject>> Load(
      const std::string& path);

  SharedObject(const SharedObject&) = delete;
  SharedObject& operator=(const SharedObject&) = delete;
  // Unloads it, so none of its code may be running or be called later.
  ~SharedObject();

  // Null if neither it nor a library that it needs has the symbol.
  void* Find(const char* symbol) const;

 private:
  SharedObject(int descriptor, std::string name)
      : descriptor_(descriptor), name_(std::move(name)) {}

  int descriptor_;
  // The name that the loader knows. It is unique while the descriptor is open.
  std::string name_;
  void* handle_ = nullptr;
};

}  // namespace weft

#endif  // WEFT_RUNTIME_LIBRARY_SHARED_OBJECT_H_
