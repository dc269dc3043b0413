#include <utility>

#include "runtime/library/embedded.h"
#include "runtime/opencl/build.h"
#include "runtime/opencl/built_code.h"
#include "runtime/opencl/launcher.h"
#include "runtime/status_macros.h"

namespace weft {

absl::StatusOr<LinkedKernels> LinkEmbedded(const Image& image,
                                           const char* device) {
  WEFT_ASSIGN_OR_RETURN(const opencl::Device chosen,
                        opencl::FindDevice(device != nullptr ? device : ""));
  WEFT_ASSIGN_OR_RETURN(const opencl::Device opened, opencl::Opened(chosen));
  WEFT_ASSIGN_OR_RETURN(
      opencl::BuiltCode built,
      opencl::BuildCode(opened,
                        image.device_code.value_or(opencl::DeviceCode()),
                        /*cache_folder=*/""));
  WEFT_ASSIGN_OR_RETURN(
      MakeAccelerator accelerator,
      opencl::Load(opened, std::move(built), image.program.constants));
  return LinkedKernels{{}, nullptr, std::move(accelerator)};
}

}  // namespace weft
