// Tensors that stay on an OpenCL device between calls. See docs/opencl.md.

#ifndef WEFT_RUNTIME_DEVICE_TENSOR_H_
#define WEFT_RUNTIME_DEVICE_TENSOR_H_

#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/tensor.h"
#include "runtime/value.h"

namespace weft {

class DeviceTensor;

namespace internal {
// What a context takes. Its memory on the host may be out of date.
const Tensor& HandleOf(const DeviceTensor& tensor);
}  // namespace internal

// A handle to elements that never change. Any thread may use it, with a model
// of any target. It moves to a device with the first call that takes it there.
class DeviceTensor {
 public:
  // Later changes to `tensor` do not reach the result.
  static absl::StatusOr<DeviceTensor> From(const Tensor& tensor);

  DType dtype() const { return handle_.dtype(); }
  Extents shape() const { return handle_.shape(); }

  // A copy with storage of its own.
  absl::StatusOr<Tensor> ToHost() const;

 private:
  friend const Tensor& internal::HandleOf(const DeviceTensor& tensor);
  explicit DeviceTensor(Tensor handle) : handle_(std::move(handle)) {}

  Tensor handle_;
};

// As `Executable::Run`, but it gives `TensorsIn` the result. If an argument is
// a `DeviceTensor`, they are not brought to the host.
absl::StatusOr<std::vector<DeviceTensor>> RunOnDevice(
    Executable& executable,
    absl::Span<const std::variant<Value, DeviceTensor>> args);

}  // namespace weft

#endif  // WEFT_RUNTIME_DEVICE_TENSOR_H_
