#include "driver/cache/sealed_image.h"

#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "driver/cache/digest.h"
#include "runtime/status_macros.h"

namespace weft {

// The bytes are the image, which is first so that it stays aligned, the label,
// the image's length, and a digest of all that with the build's.
constexpr size_t kLengthDigits = 20;

SealedImage::SealedImage(const Image& image, std::string_view label)
    : encoded_(image),
      label_and_seal_(
          absl::StrCat(label, absl::Dec(encoded_.size(), absl::kZeroPad20))) {
  std::vector<std::string_view> covered = pieces();
  covered.push_back(BuildId());
  label_and_seal_ += Digest(covered);
}

std::vector<std::string_view> SealedImage::pieces() const {
  std::vector<std::string_view> all = encoded_.pieces();
  all.push_back(label_and_seal_);
  return all;
}

absl::StatusOr<UnsealedImage> Unseal(const Tensor& sealed) {
  const std::string_view bytes(sealed.data_as<char>(), sealed.byte_size());
  const size_t seal = bytes.size() - kDigestLength;
  const size_t label_end = seal - kLengthDigits;
  size_t length = 0;
  if (bytes.size() < kDigestLength + kLengthDigits ||
      Digest({bytes.substr(0, seal), BuildId()}) != bytes.substr(seal) ||
      !absl::SimpleAtoi(bytes.substr(label_end, kLengthDigits), &length)) {
    return absl::InvalidArgumentError(
        "the saved model is damaged, or is from another build of Weft");
  }
  WEFT_ASSIGN_OR_RETURN(Image image,
                        DecodeImage(bytes.substr(0, length), sealed.owner()));
  return UnsealedImage{std::move(image),
                       std::string(bytes.substr(length, label_end - length))};
}

}  // namespace weft
