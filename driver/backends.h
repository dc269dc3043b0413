// Chooses the back end that the options ask for.

#ifndef WEFT_DRIVER_BACKENDS_H_
#define WEFT_DRIVER_BACKENDS_H_

#include <memory>
#include <string>

#include "backends/backend.h"
#include "backends/llvm/machine_code.h"
#include "driver/options.h"

namespace weft {

LlvmOptions ForLlvm(const CompileOptions& options);

// The device on which a library that is compiled already is to run.
std::string DeviceForLibrary(const CompileOptions& options);

// The interpreter has no back end, so its passes are those for the processor.
std::unique_ptr<Backend> BackendFor(const CompileOptions& options);

// The one that made `image`, whatever target the options name.
std::unique_ptr<Backend> BackendFor(const Image& image, CompileOptions options);

}  // namespace weft

#endif  // WEFT_DRIVER_BACKENDS_H_
