#include "runtime/opencl/memory.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/device_storage.h"
#include "runtime/opencl/build.h"
#include "runtime/status_macros.h"

namespace weft::opencl {

absl::StatusOr<OwnedBuffer> NewBuffer(const Device& device, int64_t bytes,
                                      const void* contents) {
  if (bytes > device.max_buffer_bytes) {
    return absl::ResourceExhaustedError(
        absl::StrCat("a buffer of ", bytes, " bytes is too large for ",
                     device.name, ": the limit is ", device.max_buffer_bytes));
  }
  cl_context context = ContextOf(device);
  cl_int code = CL_SUCCESS;
  const cl_mem_flags flags = contents != nullptr
                                 ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR
                                 : CL_MEM_READ_WRITE;
  OwnedBuffer buffer(Loader().clCreateBuffer(
      context, flags, bytes, const_cast<void*>(contents), &code));
  WEFT_RETURN_IF_ERROR(
      StatusOf(code, absl::StrCat("allocate ", bytes, " bytes")));
  return buffer;
}

// A loop that drops each result then allocates nothing, and yet a program that
// drops many gets their memory back at once. Any thread may add to these.
struct DeviceMemory::Spares {
  static constexpr int64_t kLeastRoom = int64_t{128} << 20;

  std::mutex mutex;
  std::vector<std::pair<int64_t, OwnedBuffer>> buffers;
  int64_t bytes = 0;
  // It is enough for all that the last call gave out.
  int64_t room = kLeastRoom;
};

struct DeviceMemory::Buffer final : DeviceBuffer {
  ~Buffer() override {
    const std::shared_ptr<Spares> spares = home.lock();
    if (spares == nullptr) return;
    const std::scoped_lock lock(spares->mutex);
    if (spares->bytes + capacity > spares->room) return;
    spares->bytes += capacity;
    spares->buffers.emplace_back(capacity, std::move(memory));
  }

  const void* domain() const override { return context.get(); }

  absl::Status Read(const Tensor& host) const override {
    WEFT_RETURN_IF_ERROR(CheckNotForked());
    return StatusOf(Loader().clEnqueueReadBuffer(
                        reading_queue.get(), memory.get(), CL_TRUE, 0,
                        host.byte_size(), host.data(), 0, nullptr, nullptr),
                    "download a tensor");
  }

  std::shared_ptr<void> context;
  std::shared_ptr<_cl_command_queue> reading_queue;
  OwnedBuffer memory;
  int64_t capacity = 0;
  // Set while tensors outside hold it.
  std::weak_ptr<Spares> home;
};

absl::Status DeviceMemory::Lend(const Tensor& tensor) {
  if (tensor.size() == 0) return absl::OkStatus();
  DeviceStorage* const storage = StorageOf(tensor);
  if (storage == nullptr) {
    int64_t& bytes = lent_[tensor.data()].bytes;
    bytes = std::max(bytes, tensor.byte_size());
    return absl::OkStatus();
  }
  Forget([](const Block& block) { return block.owner.expired(); });
  const Tensor& mirror = storage->mirror();
  Block block = {.bytes = mirror.byte_size(),
                 .owner = tensor.owner(),
                 .resident = tensor,
                 .is_newer_on_device = true};
  if (const std::shared_ptr<DeviceBuffer> held = storage->buffer();
      held && held->domain() == device_.context.get()) {
    block.buffer = std::static_pointer_cast<Buffer>(held);
  } else {
    WEFT_RETURN_IF_ERROR(storage->Fetch());
    WEFT_RETURN_IF_ERROR(GiveBuffer(block));
    WEFT_RETURN_IF_ERROR(StatusOf(
        Loader().clEnqueueWriteBuffer(queue_, block.buffer->memory.get(),
                                      CL_FALSE, 0, block.bytes, mirror.data(),
                                      0, nullptr, nullptr),
        "upload a tensor"));
    // Another queue may take it next, and even a blocking write may return
    // before the device has the data.
    WEFT_RETURN_IF_ERROR(
        StatusOf(Loader().clFinish(queue_), "upload a tensor"));
    WEFT_RETURN_IF_ERROR(Share(block.buffer));
    storage->SetBuffer(block.buffer, /*is_newer=*/false);
  }
  blocks_[mirror.data_as<const char>()] = std::move(block);
  return absl::OkStatus();
}

void DeviceMemory::TakeSpares() {
  if (spares_ == nullptr) return;
  const std::scoped_lock lock(spares_->mutex);
  for (auto& [capacity, memory] : std::exchange(spares_->buffers, {})) {
    const auto buffer = std::make_shared<Buffer>();
    buffer->context = device_.context;
    buffer->memory = std::move(memory);
    buffer->capacity = capacity;
    idle_since_last_call_.emplace(capacity, buffer);
  }
  spares_->bytes = 0;
}

absl::Status DeviceMemory::GiveBuffer(Block& block) {
  TakeSpares();
  for (auto* idle : {&idle_, &idle_since_last_call_}) {
    const auto fitting = idle->lower_bound(block.bytes);
    if (fitting == idle->end() || fitting->first > 2 * block.bytes) continue;
    block.buffer = std::move(idle->extract(fitting).mapped());
    return absl::OkStatus();
  }
  const auto buffer = std::make_shared<Buffer>();
  buffer->context = device_.context;
  buffer->capacity = block.bytes;
  absl::StatusOr<OwnedBuffer> memory = NewBuffer(device_, block.bytes);
  if (!memory.ok()) {
    // The idle buffers may be what fills the device.
    idle_.clear();
    idle_since_last_call_.clear();
    memory = NewBuffer(device_, block.bytes);
  }
  WEFT_ASSIGN_OR_RETURN(buffer->memory, std::move(memory));
  block.buffer = buffer;
  return absl::OkStatus();
}

absl::Status DeviceMemory::Share(const std::shared_ptr<Buffer>& buffer) {
  if (spares_ == nullptr) {
    cl_int code = CL_SUCCESS;
    reading_queue_ = OwnedQueue(Loader().clCreateCommandQueue(
        ContextOf(device_), static_cast<cl_device_id>(device_.id), 0, &code));
    WEFT_RETURN_IF_ERROR(StatusOf(code, "make a command queue"));
    spares_ = std::make_shared<Spares>();
  }
  buffer->reading_queue = reading_queue_;
  buffer->home = spares_;
  shared_bytes_ += buffer->capacity;
  return absl::OkStatus();
}

// The queue is in order, so a buffer can be given out again while it is in use.
void DeviceMemory::Recycle(std::shared_ptr<Buffer>& buffer) {
  if (buffer.use_count() == 1) {
    // The last other holder may have been another thread.
    std::atomic_thread_fence(std::memory_order_acquire);
    buffer->home.reset();
    idle_.emplace(buffer->capacity, buffer);
  }
  buffer = nullptr;
}

void DeviceMemory::Forget(bool (*is_gone)(const Block&)) {
  for (auto& [address, block] : blocks_) {
    if (is_gone(block)) Recycle(block.buffer);
  }
  std::erase_if(blocks_, [](const Blocks::value_type& entry) {
    return !entry.second.buffer;
  });
}

absl::StatusOr<Tensor> DeviceMemory::Allocate(DType dtype, Extents shape,
                                              bool is_arena) {
  WEFT_ASSIGN_OR_RETURN(Tensor host, Tensor::Allocate(dtype, shape));
  if (host.size() == 0) return host;
  Forget([](const Block& block) { return block.owner.expired(); });
  const auto owner = std::make_shared<const Tensor>(std::move(host));
  Block block = {
      .bytes = owner->byte_size(), .owner = owner, .is_arena = is_arena};
  WEFT_RETURN_IF_ERROR(GiveBuffer(block));
  blocks_[owner->data_as<const char>()] = std::move(block);
  return Tensor::Wrap(dtype, shape, owner->data(), owner);
}

absl::StatusOr<Tensor> DeviceMemory::Clone(const Tensor& tensor) {
  WEFT_ASSIGN_OR_RETURN(
      const Tensor clone,
      Allocate(tensor.dtype(), tensor.shape(), /*is_arena=*/false));
  if (clone.size() == 0) return clone;
  const auto source = BlockAround(tensor.data());
  if (source == blocks_.end()) {
    std::memcpy(clone.data(), tensor.data(), clone.byte_size());
    WEFT_RETURN_IF_ERROR(Upload(clone));
    return clone;
  }
  WEFT_ASSIGN_OR_RETURN(const Place target,
                        Find(clone.data(), /*is_written=*/true));
  WEFT_RETURN_IF_ERROR(StatusOf(
      Loader().clEnqueueCopyBuffer(queue_, source->second.buffer->memory.get(),
                                   target.buffer,
                                   tensor.data_as<const char>() - source->first,
                                   0, clone.byte_size(), 0, nullptr, nullptr),
      "copy a tensor"));
  return clone;
}

absl::StatusOr<Tensor> DeviceMemory::Keep(const Tensor& tensor) {
  const auto found = BlockAround(tensor.data());
  // An argument that was not donated is still the caller's.
  if (found == blocks_.end() || found->second.is_arena ||
      found->second.bytes != tensor.byte_size() || IsOnDevice(tensor)) {
    WEFT_ASSIGN_OR_RETURN(const Tensor clone, Clone(tensor));
    if (clone.size() == 0) return OnDevice(clone);
    return Keep(clone);
  }
  const Block& block = found->second;
  if (block.resident.defined()) {
    return Tensor::Wrap(tensor.dtype(), tensor.shape(), tensor.data(),
                        block.resident.owner());
  }
  WEFT_RETURN_IF_ERROR(Share(block.buffer));
  const Tensor kept = OnDevice(tensor);
  StorageOf(kept)->SetBuffer(block.buffer, block.is_newer_on_device);
  return kept;
}

DeviceMemory::Blocks::iterator DeviceMemory::BlockAround(const void* address) {
  const auto* const byte = static_cast<const char*>(address);
  auto found = blocks_.upper_bound(byte);
  if (found == blocks_.begin() || lent_.contains(address)) return blocks_.end();
  --found;
  return byte - found->first < found->second.bytes &&
                 !found->second.owner.expired()
             ? found
             : blocks_.end();
}

absl::StatusOr<DeviceMemory::Place> DeviceMemory::Find(const void* address,
                                                       bool is_written) {
  if (const auto found = BlockAround(address); found != blocks_.end()) {
    Block& block = found->second;
    block.is_newer_on_device |= is_written;
    if (is_written && block.resident.defined())
      StorageOf(block.resident)->SetBuffer(block.buffer, /*is_newer=*/true);
    return Place{block.buffer->memory.get(),
                 static_cast<const char*>(address) - found->first};
  }
  if (const auto weight = weights_.find(address); weight != weights_.end())
    return Place{weight->second.get()};
  const auto lent = lent_.find(address);
  if (lent == lent_.end()) return Place();
  Block& block = lent->second;
  if (!block.buffer) {
    WEFT_RETURN_IF_ERROR(GiveBuffer(block));
    // The caller's tensor stays as it is until the call has waited.
    WEFT_RETURN_IF_ERROR(StatusOf(
        Loader().clEnqueueWriteBuffer(queue_, block.buffer->memory.get(),
                                      CL_FALSE, 0, block.bytes, address, 0,
                                      nullptr, nullptr),
        "upload an input"));
  }
  return Place{block.buffer->memory.get()};
}

absl::Status DeviceMemory::Download(const Tensor& tensor) {
  // Other threads may be reading it too.
  if (IsOnDevice(tensor)) return FetchIfOnDevice(tensor);
  const auto found = BlockAround(tensor.data());
  if (tensor.size() == 0 || found == blocks_.end() ||
      !found->second.is_newer_on_device)
    return absl::OkStatus();
  Block& block = found->second;
  block.is_newer_on_device = tensor.byte_size() < block.bytes;
  return StatusOf(Loader().clEnqueueReadBuffer(
                      queue_, block.buffer->memory.get(), CL_TRUE,
                      tensor.data_as<const char>() - found->first,
                      tensor.byte_size(), tensor.data(), 0, nullptr, nullptr),
                  "download a tensor");
}

absl::Status DeviceMemory::Upload(const Tensor& tensor) {
  const auto found = BlockAround(tensor.data());
  // An argument that was not donated cannot have changed.
  if (tensor.size() == 0 || found == blocks_.end() || IsOnDevice(tensor))
    return absl::OkStatus();
  return StatusOf(Loader().clEnqueueWriteBuffer(
                      queue_, found->second.buffer->memory.get(), CL_TRUE,
                      tensor.data_as<const char>() - found->first,
                      tensor.byte_size(), tensor.data(), 0, nullptr, nullptr),
                  "upload a tensor");
}

void DeviceMemory::EndCall() {
  for (auto& [address, block] : lent_) Recycle(block.buffer);
  lent_.clear();
  Forget([](const Block& block) { return !block.is_arena; });
  idle_since_last_call_ = std::exchange(idle_, {});
  if (spares_ == nullptr) return;
  const std::scoped_lock lock(spares_->mutex);
  spares_->room = std::max(std::exchange(shared_bytes_, 0), Spares::kLeastRoom);
}

}  // namespace weft::opencl
