#include "runtime/library/embedded.h"
#include "runtime/status_macros.h"

namespace weft {

absl::StatusOr<LinkedKernels> LinkEmbedded(const Image& image,
                                           const char* /*device*/) {
  WEFT_RETURN_IF_ERROR(CheckHostRuns(image.machine_code.needs));
  return LinkedKernels{
      .code = {weft_kernels, weft_kernels + image.program.kernels.size()},
      .owner = nullptr};
}

}  // namespace weft
