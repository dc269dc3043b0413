#include "driver/backends.h"

#include <memory>
#include <utility>

#include "backends/llvm/cpu_backend.h"
#include "backends/opencl/descriptions.h"
#include "backends/opencl/opencl_backend.h"

namespace weft {

LlvmOptions ForLlvm(const CompileOptions& options) {
  return {.cpu = options.cpu,
          .strict_fp = options.strict_fp,
          .optimize = options.optimize,
          .threads = options.threads};
}

std::string DeviceForLibrary(const CompileOptions& options) {
  return opencl::ChoiceToRunOn(options.opencl.device);
}

std::unique_ptr<Backend> BackendFor(const CompileOptions& options) {
  std::unique_ptr<Backend> cpu = MakeCpuBackend(ForLlvm(options));
  if (options.target != Target::kOpenCl) return cpu;
  return MakeOpenClBackend(options.opencl, options.strict_fp,
                           options.cache_folder, std::move(cpu));
}

std::unique_ptr<Backend> BackendFor(const Image& image,
                                    CompileOptions options) {
  options.target = image.device_code ? Target::kOpenCl : Target::kCpu;
  return BackendFor(options);
}

}  // namespace weft
