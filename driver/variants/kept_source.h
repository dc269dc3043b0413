// Keeps an ONNX model within reach, so that it can be compiled again later. The
// file may be removed meanwhile, as a temporary one is.

#ifndef WEFT_DRIVER_VARIANTS_KEPT_SOURCE_H_
#define WEFT_DRIVER_VARIANTS_KEPT_SOURCE_H_

#include <sys/stat.h>

#include <map>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "frontends/onnx/import.h"

namespace weft {

class KeptSource {
 public:
  // The bytes are copied unless they have an owner.
  static absl::StatusOr<std::shared_ptr<const KeptSource>> Keep(
      const OnnxSource& source, std::shared_ptr<const void> bytes_owner);

  KeptSource() = default;
  KeptSource(const KeptSource&) = delete;
  KeptSource& operator=(const KeptSource&) = delete;
  ~KeptSource();

  const std::map<std::string, bool>& assumed() const { return source_.assumed; }

  // Calls `use`, which must tell its second argument of each file that it
  // reads. Fails if the model or such a file has been written to since `Keep`.
  absl::Status Use(
      absl::FunctionRef<absl::Status(OnnxSource, const BeforeReading&)> use)
      const;

 private:
  OnnxSource source_;
  std::shared_ptr<const void> bytes_owner_;
  int file_ = -1;
  struct stat as_kept_ = {};
  timespec kept_at_ = {};
};

}  // namespace weft

#endif  // WEFT_DRIVER_VARIANTS_KEPT_SOURCE_H_
