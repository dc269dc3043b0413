#include "runtime/device_storage.h"

#include <variant>

#include "runtime/context.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

// Its type tells a storage from the other owners of a tensor.
struct StorageDeleter {
  void operator()(DeviceStorage* /*storage*/) const { delete storage; }
  DeviceStorage* storage;
};

}  // namespace

absl::Status DeviceStorage::Fetch() {
  const std::scoped_lock lock(mutex_);
  if (is_newer_on_device_) WEFT_RETURN_IF_ERROR(buffer_->Read(mirror_));
  is_newer_on_device_ = false;
  return absl::OkStatus();
}

std::shared_ptr<DeviceBuffer> DeviceStorage::buffer() {
  const std::scoped_lock lock(mutex_);
  return buffer_;
}

void DeviceStorage::SetBuffer(std::shared_ptr<DeviceBuffer> buffer,
                              bool is_newer) {
  const std::scoped_lock lock(mutex_);
  buffer_ = std::move(buffer);
  is_newer_on_device_ = is_newer;
}

Tensor OnDevice(Tensor mirror) {
  auto* const storage = new DeviceStorage(std::move(mirror));
  const Tensor& whole = storage->mirror();
  return Tensor::Wrap(
      whole.dtype(), whole.shape(), whole.data(),
      std::shared_ptr<DeviceStorage>(storage, StorageDeleter{storage}));
}

Tensor PlaceOnDevice() {
  return OnDevice(Tensor::Wrap(DType::kBool, {0}, nullptr, nullptr));
}

DeviceStorage* StorageOf(const Tensor& tensor) {
  const auto* deleter = std::get_deleter<StorageDeleter>(tensor.owner());
  return deleter != nullptr ? deleter->storage : nullptr;
}

absl::Status FetchIfOnDevice(const Tensor& tensor) {
  DeviceStorage* const storage = StorageOf(tensor);
  return storage != nullptr ? storage->Fetch() : absl::OkStatus();
}

absl::Status BringToHost(absl::Span<const Value> args,
                         absl::Span<Tensor> places) {
  for (const Value& arg : args) {
    if (const auto* tensor = std::get_if<Tensor>(&arg))
      WEFT_RETURN_IF_ERROR(FetchIfOnDevice(*tensor));
  }
  for (Tensor& place : places) {
    if (IsOnDevice(place) && !DonorOf(place, args)) place = Tensor();
  }
  return absl::OkStatus();
}

}  // namespace weft
