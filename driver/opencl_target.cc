#include "driver/opencl_target.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "backends/host/compile_host.h"
#include "backends/opencl/emit.h"
#include "ir/walk.h"
#include "runtime/opencl/launcher.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

// More would leave a GPU's compute unit room for too few groups at a time.
constexpr GroupLimits kMostUseful = {.items = 256,
                                     .local_bytes = int64_t{32} << 10};

// The chosen device, with groups no larger than a built kernel has allowed.
absl::StatusOr<opencl::Device> DeviceFor(const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(opencl::Device device,
                        opencl::FindDevice(options.opencl.device));
  device.max_items = std::min(device.max_items, options.opencl.most_items);
  return device;
}

}  // namespace

absl::StatusOr<GroupLimits> GroupLimitsFor(const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const opencl::Device device, DeviceFor(options));
  if (device.is_cpu && !options.opencl.forces_gpu_schedule)
    return GroupLimits();
  return GroupLimits{std::min(device.max_items, kMostUseful.items),
                     std::min(device.local_bytes, kMostUseful.local_bytes)};
}

absl::StatusOr<TargetDescription> DescribeDevice(
    TargetDescription host, const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const opencl::Device device, DeviceFor(options));
  host.vector_bytes =
      std::min(host.vector_bytes, std::max(device.vector_bytes, 16));
  return host;
}

absl::StatusOr<std::string> EmitOpenCl(const Module& module,
                                       const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const opencl::Device device, DeviceFor(options));
  absl::flat_hash_set<std::string> called_by_kernels;
  absl::flat_hash_set<std::string> called_by_funcs;
  for (const auto& [name, function] : module.entries()) {
    auto& called = function.is_kernel() ? called_by_kernels : called_by_funcs;
    Walk<Sharing::kDag>(
        function, [&](const Global& callee) { called.insert(callee.name()); });
  }
  std::vector<std::string> kernels;
  for (const auto& [name, function] : module.entries()) {
    if (function.is_kernel() &&
        (called_by_funcs.contains(name) || !called_by_kernels.contains(name)))
      kernels.push_back(name);
  }
  WEFT_ASSIGN_OR_RETURN(
      opencl::DeviceCode code,
      opencl::Emit(module, kernels, device, options.strict_fp));
  return std::move(code.source);
}

absl::StatusOr<std::unique_ptr<Executable>> LinkOpenCl(
    const Module& module, std::string_view entry,
    const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const opencl::Device device, DeviceFor(options));
  return CompileHostOfDevice(
      module, entry,
      [&](const Program& program) -> absl::StatusOr<MakeAccelerator> {
        std::vector<std::string> kernels;
        for (const Program::Kernel& kernel : program.kernels)
          kernels.push_back(kernel.name);
        WEFT_ASSIGN_OR_RETURN(
            opencl::DeviceCode code,
            opencl::Emit(module, kernels, device, options.strict_fp));
        return opencl::Load(device, std::move(code), program.constants,
                            options.opencl.cache_folder);
      });
}

}  // namespace weft
