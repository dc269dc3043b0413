#include "runtime/device_tensor.h"

#include "runtime/device_storage.h"
#include "runtime/status_macros.h"

namespace weft {

const Tensor& internal::HandleOf(const DeviceTensor& tensor) {
  return tensor.handle_;
}

absl::StatusOr<DeviceTensor> DeviceTensor::From(const Tensor& tensor) {
  if (!tensor.defined())
    return absl::InvalidArgumentError("the tensor is not defined");
  if (IsOnDevice(tensor)) return DeviceTensor(tensor);
  WEFT_ASSIGN_OR_RETURN(Tensor copy, tensor.Clone());
  return DeviceTensor(OnDevice(std::move(copy)));
}

absl::StatusOr<Tensor> DeviceTensor::ToHost() const {
  WEFT_RETURN_IF_ERROR(FetchIfOnDevice(handle_));
  return handle_.Clone();
}

absl::StatusOr<std::vector<DeviceTensor>> RunOnDevice(
    Executable& executable,
    absl::Span<const std::variant<Value, DeviceTensor>> args) {
  std::vector<Value> values;
  for (const auto& arg : args) {
    const auto* tensor = std::get_if<DeviceTensor>(&arg);
    values.push_back(tensor != nullptr ? Value(internal::HandleOf(*tensor))
                                       : std::get<Value>(arg));
  }
  if (dynamic_cast<DeviceExecutable*>(&executable) == nullptr)
    WEFT_RETURN_IF_ERROR(BringToHost(values, {}));
  WEFT_ASSIGN_OR_RETURN(const Value result, executable.Run(values));
  std::vector<DeviceTensor> results;
  for (const Tensor& tensor : TensorsIn(result)) {
    WEFT_ASSIGN_OR_RETURN(DeviceTensor kept, DeviceTensor::From(tensor));
    results.push_back(std::move(kept));
  }
  return results;
}

}  // namespace weft
