// What the compiler puts beside the runtime in a library.

#ifndef WEFT_RUNTIME_LIBRARY_EMBEDDED_H_
#define WEFT_RUNTIME_LIBRARY_EMBEDDED_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "runtime/machine/image.h"
#include "runtime/machine/kernel_context.h"

namespace weft {

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
// The image, less its object files, which are linked in.
extern const char* const weft_image;
extern const uint64_t weft_image_size;
// In the order of `Program::kernels`.
extern const KernelFunction weft_kernels[];
}
// NOLINTEND(readability-identifier-naming)

// A library has one of two definitions, by its target.
absl::StatusOr<LinkedKernels> LinkEmbedded(const Image& image,
                                           const char* device);

}  // namespace weft

#endif  // WEFT_RUNTIME_LIBRARY_EMBEDDED_H_
