// An image as bytes that may be stored or sent, with a seal that shows damage
// and a reader of another build.

#ifndef WEFT_DRIVER_CACHE_SEALED_IMAGE_H_
#define WEFT_DRIVER_CACHE_SEALED_IMAGE_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/machine/image.h"

namespace weft {

class SealedImage {
 public:
  // Borrows the image's tensors. The label is any text that is to go with it.
  SealedImage(const Image& image, std::string_view label);
  std::vector<std::string_view> pieces() const;

 private:
  EncodedImage encoded_;
  std::string label_and_seal_;
};

struct UnsealedImage {
  Image image;
  std::string label;
};

// The image's tensors lie in `sealed`, a list of bytes, and keep it alive.
absl::StatusOr<UnsealedImage> Unseal(const Tensor& sealed);

}  // namespace weft

#endif  // WEFT_DRIVER_CACHE_SEALED_IMAGE_H_
