// Strings as tensors of bytes. As in NumPy's dtype `S`, a last axis holds each
// string, with zeros after it.

#ifndef WEFT_RUNTIME_STRINGS_H_
#define WEFT_RUNTIME_STRINGS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/tensor.h"

namespace weft {

// Fails for a string with a zero byte, which could not be told from padding.
absl::StatusOr<Tensor> StringsAsBytes(Extents shape,
                                      absl::Span<const std::string> strings);

int64_t StringCount(const Tensor& bytes);
// The string at a row-major position.
std::string_view StringAt(const Tensor& bytes, int64_t position);

}  // namespace weft

#endif  // WEFT_RUNTIME_STRINGS_H_
