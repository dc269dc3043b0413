// A module's built code on one device, with its general stages, which are built
// when a call first needs one. All contexts share it.

#ifndef WEFT_RUNTIME_OPENCL_LOADED_CODE_H_
#define WEFT_RUNTIME_OPENCL_LOADED_CODE_H_

#include <mutex>
#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "runtime/opencl/bound_kernel.h"
#include "runtime/opencl/built_code.h"
#include "runtime/opencl/devices.h"

namespace weft::opencl {

class LoadedCode {
 public:
  LoadedCode(Device device, BuiltCode built)
      : device_(std::move(device)), built_(std::move(built)) {}

  const Device& device() const { return device_; }
  const DeviceCode& code() const { return built_.code; }

  absl::StatusOr<BoundKernel> KernelFor(const Stage& stage) const;
  // For the general stage that stands in for `stage`.
  absl::StatusOr<BoundKernel> GeneralKernelFor(const Stage& stage) const;

 private:
  const Device device_;
  const BuiltCode built_;
  mutable std::mutex general_mutex_;
  mutable std::optional<BuiltCode> general_;
};

}  // namespace weft::opencl

#endif  // WEFT_RUNTIME_OPENCL_LOADED_CODE_H_
