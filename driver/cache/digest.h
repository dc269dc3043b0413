// Digests that tell contents apart, for the cache.

#ifndef WEFT_DRIVER_CACHE_DIGEST_H_
#define WEFT_DRIVER_CACHE_DIGEST_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/tensor.h"

namespace weft {

inline constexpr size_t kDigestLength = 32;

// In hexadecimal, of the pieces joined.
std::string Digest(absl::Span<const std::string_view> pieces);
// Of its type and its elements.
std::string DigestOfTensor(const Tensor& tensor);
// Fails for what is no regular file, as reading that could use it up.
absl::StatusOr<std::string> DigestOfFile(const std::string& path);

// The linker's digest of the program or library that holds Weft. Empty if it
// gave none.
const std::string& BuildId();

}  // namespace weft

#endif  // WEFT_DRIVER_CACHE_DIGEST_H_
