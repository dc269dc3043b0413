// The back end for OpenCL devices.

#ifndef WEFT_BACKENDS_OPENCL_OPENCL_BACKEND_H_
#define WEFT_BACKENDS_OPENCL_OPENCL_BACKEND_H_

#include <memory>
#include <string>

#include "backends/backend.h"
#include "backends/opencl/options.h"

namespace weft {

// The funcs run on the processor that `host` is for. Built programs are kept in
// `cache_folder`, unless that is empty.
std::unique_ptr<Backend> MakeOpenClBackend(OpenClOptions options,
                                           bool strict_fp,
                                           std::string cache_folder,
                                           std::shared_ptr<const Backend> host);

}  // namespace weft

#endif  // WEFT_BACKENDS_OPENCL_OPENCL_BACKEND_H_
