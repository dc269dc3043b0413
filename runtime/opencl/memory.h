// The device's copies of the tensors of one context, by their host addresses.

#ifndef WEFT_RUNTIME_OPENCL_MEMORY_H_
#define WEFT_RUNTIME_OPENCL_MEMORY_H_

#include <cstdint>
#include <map>
#include <memory>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "runtime/opencl/api.h"
#include "runtime/opencl/devices.h"
#include "runtime/tensor.h"

namespace weft::opencl {

// With `contents`, it is a read-only copy of them.
absl::StatusOr<OwnedBuffer> NewBuffer(const Device& device, int64_t bytes,
                                      const void* contents = nullptr);

using Weights = absl::flat_hash_map<const void*, OwnedBuffer>;

class DeviceMemory {
 public:
  struct Place {
    cl_mem buffer = nullptr;
    cl_long offset = 0;
  };

  DeviceMemory(const Device& device, const Weights& weights,
               cl_command_queue queue)
      : device_(device), weights_(weights), queue_(queue) {}

  // A tensor of the caller's. One of the host's is uploaded in each call, when
  // a kernel first takes it.
  absl::Status Lend(const Tensor& tensor);
  absl::StatusOr<Tensor> Allocate(DType dtype, Extents shape, bool is_arena);
  // See `Accelerator` for these two.
  absl::StatusOr<Tensor> Clone(const Tensor& tensor);
  absl::StatusOr<Tensor> Keep(const Tensor& tensor);
  // An empty tensor may have no buffer.
  absl::StatusOr<Place> Find(const void* address, bool is_written);

  // These wait, if they have anything to copy.
  absl::Status Download(const Tensor& tensor);
  absl::Status Upload(const Tensor& tensor);

  // Forgets all but the arenas, since the caller may now change any tensor of
  // the host's.
  void EndCall();

 private:
  struct Buffer;
  struct Spares;
  struct Block {
    int64_t bytes = 0;
    std::shared_ptr<Buffer> buffer = nullptr;
    // Of the host's memory, whose addresses may be reused after it expires.
    std::weak_ptr<const void> owner = {};
    // If defined, an argument that stays on the device, and shares the buffer.
    Tensor resident = {};
    bool is_arena = false;
    bool is_newer_on_device = false;
  };
  using Blocks = std::map<const char*, Block>;

  Blocks::iterator BlockAround(const void* address);
  absl::Status GiveBuffer(Block& block);
  void TakeSpares();
  absl::Status Share(const std::shared_ptr<Buffer>& buffer);
  void Recycle(std::shared_ptr<Buffer>& buffer);
  void Forget(bool (*is_gone)(const Block&));

  const Device& device_;
  const Weights& weights_;
  cl_command_queue queue_;
  Blocks blocks_;
  absl::flat_hash_map<const void*, Block> lent_;
  // By capacity. Those of the last call that this one leaves unused are freed.
  std::multimap<int64_t, std::shared_ptr<Buffer>> idle_;
  std::multimap<int64_t, std::shared_ptr<Buffer>> idle_since_last_call_;
  // Some of those that tensors outside have let go of since the last call.
  std::shared_ptr<Spares> spares_;
  // What this call has given to such tensors.
  int64_t shared_bytes_ = 0;
  // Those tensors are read through this, which may outlive the context.
  std::shared_ptr<_cl_command_queue> reading_queue_;
};

}  // namespace weft::opencl

#endif  // WEFT_RUNTIME_OPENCL_MEMORY_H_
