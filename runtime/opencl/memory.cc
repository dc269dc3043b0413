#include "runtime/opencl/memory.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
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

void DeviceMemory::Lend(const Tensor& tensor) {
  if (tensor.size() == 0) return;
  int64_t& bytes = lent_[tensor.data()].bytes;
  bytes = std::max(bytes, tensor.byte_size());
}

absl::Status DeviceMemory::GiveBuffer(Block& block) {
  for (auto* idle : {&idle_, &idle_since_last_call_}) {
    const auto fitting = idle->lower_bound(block.bytes);
    if (fitting == idle->end() || fitting->first > 2 * block.bytes) continue;
    block.capacity = fitting->first;
    block.buffer = std::move(idle->extract(fitting).mapped());
    return absl::OkStatus();
  }
  block.capacity = block.bytes;
  WEFT_ASSIGN_OR_RETURN(block.buffer, NewBuffer(device_, block.bytes));
  return absl::OkStatus();
}

// The queue is in order, so a buffer can be given out again while it is in use.
void DeviceMemory::Recycle(Block& block) {
  if (block.buffer) idle_.emplace(block.capacity, std::move(block.buffer));
}

void DeviceMemory::Forget(bool (*is_gone)(const Block&)) {
  for (auto& [address, block] : blocks_) {
    if (is_gone(block)) Recycle(block);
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
  if (const auto block = BlockAround(address); block != blocks_.end()) {
    block->second.is_newer_on_device |= is_written;
    return Place{block->second.buffer.get(),
                 static_cast<const char*>(address) - block->first};
  }
  if (const auto weight = weights_.find(address); weight != weights_.end())
    return Place{weight->second.get()};
  const auto lent = lent_.find(address);
  if (lent == lent_.end()) return Place();
  Block& block = lent->second;
  if (!block.buffer) {
    WEFT_RETURN_IF_ERROR(GiveBuffer(block));
    // The caller's tensor stays as it is until the call has waited.
    WEFT_RETURN_IF_ERROR(
        StatusOf(Loader().clEnqueueWriteBuffer(queue_, block.buffer.get(),
                                               CL_FALSE, 0, block.bytes,
                                               address, 0, nullptr, nullptr),
                 "upload an input"));
  }
  return Place{block.buffer.get()};
}

absl::Status DeviceMemory::Download(const Tensor& tensor) {
  const auto found = BlockAround(tensor.data());
  if (tensor.size() == 0 || found == blocks_.end() ||
      !found->second.is_newer_on_device)
    return absl::OkStatus();
  Block& block = found->second;
  block.is_newer_on_device = tensor.byte_size() < block.bytes;
  return StatusOf(Loader().clEnqueueReadBuffer(
                      queue_, block.buffer.get(), CL_TRUE,
                      tensor.data_as<const char>() - found->first,
                      tensor.byte_size(), tensor.data(), 0, nullptr, nullptr),
                  "download a tensor");
}

absl::Status DeviceMemory::Upload(const Tensor& tensor) {
  const auto found = BlockAround(tensor.data());
  if (tensor.size() == 0 || found == blocks_.end()) return absl::OkStatus();
  return StatusOf(Loader().clEnqueueWriteBuffer(
                      queue_, found->second.buffer.get(), CL_TRUE,
                      tensor.data_as<const char>() - found->first,
                      tensor.byte_size(), tensor.data(), 0, nullptr, nullptr),
                  "upload a tensor");
}

void DeviceMemory::EndCall() {
  for (auto& [address, block] : lent_) Recycle(block);
  lent_.clear();
  Forget([](const Block& block) { return !block.is_arena; });
  idle_since_last_call_ = std::exchange(idle_, {});
}

}  // namespace weft::opencl
