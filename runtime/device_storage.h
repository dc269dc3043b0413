// What lies behind a tensor that stays on a device between calls. Such a tensor
// has an address on the host like any other, but that memory may be out of
// date. So callers hold it as a `DeviceTensor`, which hides the address.
//
// A context takes these tensors as arguments. One that is given as a place is
// never filled: it asks for that result to stay on the device.

#ifndef WEFT_RUNTIME_DEVICE_STORAGE_H_
#define WEFT_RUNTIME_DEVICE_STORAGE_H_

#include <memory>
#include <mutex>
#include <utility>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "runtime/value.h"

namespace weft {

// Memory of a device.
class DeviceBuffer {
 public:
  virtual ~DeviceBuffer() = default;

  // Equal for the buffers that one kernel can take.
  virtual const void* domain() const = 0;
  // Fills `host` from the buffer's start. Any thread may call this.
  virtual absl::Status Read(const Tensor& host) const = 0;
};

// Any thread may use it.
class DeviceStorage {
 public:
  explicit DeviceStorage(Tensor mirror) : mirror_(std::move(mirror)) {}

  // The memory on the host. `Fetch` brings it up to date.
  const Tensor& mirror() const { return mirror_; }
  absl::Status Fetch();

  // It is always up to date. It is null until a device takes the tensor.
  std::shared_ptr<DeviceBuffer> buffer();
  void SetBuffer(std::shared_ptr<DeviceBuffer> buffer, bool is_newer);

 private:
  const Tensor mirror_;
  std::mutex mutex_;
  std::shared_ptr<DeviceBuffer> buffer_;
  bool is_newer_on_device_ = false;
};

// Takes over `mirror`, whose elements nothing else may see.
Tensor OnDevice(Tensor mirror);

// An empty tensor, as the place of a result that is to stay on the device.
Tensor PlaceOnDevice();

// Null for a tensor of the host's.
DeviceStorage* StorageOf(const Tensor& tensor);
inline bool IsOnDevice(const Tensor& tensor) {
  return StorageOf(tensor) != nullptr;
}

// After this, the host may read the elements of any tensor.
absl::Status FetchIfOnDevice(const Tensor& tensor);

// For a call that runs on the host. It fetches the arguments, and withdraws the
// places on a device that donate none of them.
absl::Status BringToHost(absl::Span<const Value> args,
                         absl::Span<Tensor> places);

// It takes tensors that are on a device, and then leaves its results there.
class DeviceExecutable : public Executable {};

}  // namespace weft

#endif  // WEFT_RUNTIME_DEVICE_STORAGE_H_
