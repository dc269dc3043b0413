// The back end for processors.

#ifndef WEFT_BACKENDS_LLVM_CPU_BACKEND_H_
#define WEFT_BACKENDS_LLVM_CPU_BACKEND_H_

#include <memory>

#include "backends/backend.h"
#include "backends/llvm/machine_code.h"

namespace weft {

std::unique_ptr<Backend> MakeCpuBackend(LlvmOptions options);

}  // namespace weft

#endif  // WEFT_BACKENDS_LLVM_CPU_BACKEND_H_
