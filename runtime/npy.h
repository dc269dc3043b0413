// Reads and writes NumPy's .npy format.

#ifndef WEFT_RUNTIME_NPY_H_
#define WEFT_RUNTIME_NPY_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/tensor.h"

namespace weft {

// Reads formats 1 to 3, in either byte order and in C or Fortran order. The
// tensor does not refer to `bytes`. The caller adds the file's name to errors.
absl::StatusOr<Tensor> ParseNpy(std::string_view bytes);

// What precedes the tensor's own bytes in a .npy file. `index` is written as
// `i64`. Fails for `bf16`, which NumPy lacks. With `holds_strings`, the last
// axis is the bytes of each element.
absl::StatusOr<std::string> NpyHeader(const Tensor& tensor,
                                      bool holds_strings = false);

}  // namespace weft

#endif  // WEFT_RUNTIME_NPY_H_
