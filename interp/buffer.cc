#include "interp/buffer.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "runtime/status_macros.h"
#include "runtime/system/memory_limit.h"

namespace weft::interp {
namespace {

absl::Status OutOfMemory(DType dtype, Extents shape) {
  return OutOfMemoryError(
      absl::StrCat("a buffer of type ", FormatTensorType(dtype, shape)));
}

bool Fits(int64_t offset, int64_t size, int64_t available) {
  return offset >= 0 && offset <= available && size <= available - offset;
}

}  // namespace

Buffer::Buffer(Memory memory)
    : memory_(std::make_shared<Memory>(std::move(memory))),
      shape_(memory_->elements.shape().begin(),
             memory_->elements.shape().end()),
      size_(memory_->elements.size()) {}

Buffer Buffer::Borrow(Tensor tensor) {
  return Buffer({std::move(tensor), nullptr, {}});
}

absl::StatusOr<Buffer> Buffer::Unwritten(Tensor elements) {
  // calloc leaves the pages that are never touched unmapped.
  auto* const flags =
      static_cast<uint8_t*>(std::calloc(elements.byte_size() + 1, 1));
  if (flags == nullptr) return OutOfMemory(elements.dtype(), elements.shape());
  return Buffer({std::move(elements), {flags, std::free}, {}});
}

absl::StatusOr<Buffer> Buffer::Allocate(DType dtype, Extents shape) {
  WEFT_ASSIGN_OR_RETURN(Tensor elements, Tensor::Allocate(dtype, shape));
  return Unwritten(std::move(elements));
}

absl::StatusOr<Buffer> Buffer::AllocateWith(const Allocator& allocator,
                                            DType dtype, Extents shape) {
  WEFT_ASSIGN_OR_RETURN(const int64_t bytes, CheckedByteSize(dtype, shape));
  void* const data = allocator.allocate(
      allocator.state, std::max<int64_t>(bytes, 1), kTensorAlignment);
  if (data == nullptr) return OutOfMemory(dtype, shape);
  std::shared_ptr<void> owner(data, [allocator](void* memory) {
    allocator.free(allocator.state, memory);
  });
  return Unwritten(Tensor::Wrap(dtype, shape, data, std::move(owner)));
}

Buffer Buffer::Absent(DType dtype, std::vector<int64_t> shape) {
  Buffer buffer = Borrow(Tensor::Wrap(dtype, {0}, nullptr, nullptr));
  buffer.shape_ = std::move(shape);
  buffer.is_absent_ = true;
  return buffer;
}

absl::StatusOr<Buffer> Buffer::Copy() const {
  WEFT_ASSIGN_OR_RETURN(Buffer copy, Allocate(dtype(), shape_));
  const int64_t bytes = size_ * ByteWidth(dtype());
  std::copy_n(AddressOf(0), bytes, copy.AddressOf(0));
  if (is_read_only()) {
    copy.MarkAllWritten();
  } else {
    std::copy_n(FlagsOf(0), bytes, copy.FlagsOf(0));
  }
  return copy;
}

absl::StatusOr<Buffer> Buffer::View(int64_t offset,
                                    std::vector<int64_t> shape) const {
  WEFT_ASSIGN_OR_RETURN(const int64_t bytes, CheckedByteSize(dtype(), shape));
  const int64_t size = bytes / ByteWidth(dtype());
  if (!Fits(offset, size, size_)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the view is out of range: ", FormatTensorType(dtype(), shape),
        " at offset ", offset, " does not fit in ", size_, " elements"));
  }
  Buffer view = *this;
  view.shape_ = std::move(shape);
  view.origins_.clear();
  view.offset_ += offset;
  view.size_ = size;
  view.is_absent_ = false;
  return view;
}

absl::StatusOr<Buffer> Buffer::Place(int64_t offset, DType dtype,
                                     Extents shape) const {
  WEFT_ASSIGN_OR_RETURN(const int64_t bytes, CheckedByteSize(dtype, shape));
  if (is_read_only()) {
    return absl::InvalidArgumentError("the storage of place is read-only");
  }
  if (!Fits(offset, bytes, size_)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the placement is out of range: ", FormatTensorType(dtype, shape),
        " at offset ", offset, " does not fit in ", size_, " bytes"));
  }
  Mark(offset, bytes, false);
  return Buffer({Tensor::Wrap(dtype, shape, AddressOf(offset), memory_),
                 {memory_->written, FlagsOf(offset)},
                 {}});
}

Lane Buffer::Get(int64_t position) const {
  if (!is_read_only() &&
      std::memchr(FlagsOf(position), 0, ByteWidth(dtype())) != nullptr) {
    return kUnwritten;
  }
  return {LoadScalar(dtype(), AddressOf(position))};
}

void Buffer::Set(int64_t position, Lane lane) const {
  StoreScalar(dtype(), lane.value, AddressOf(position));
  Mark(position, 1, lane.written);
}

void Buffer::Mark(int64_t position, int64_t count, bool written) const {
  if (count == 0) return;
  std::memset(FlagsOf(position), written ? 1 : 0, count * ByteWidth(dtype()));
}

Touches& Buffer::TouchesOf(int64_t position) const {
  const auto element = static_cast<size_t>(offset_ + position);
  if (element >= memory_->touches.size()) memory_->touches.resize(element + 1);
  return memory_->touches[element];
}

std::optional<int64_t> Buffer::FirstUnwritten() const {
  if (is_read_only()) return std::nullopt;
  const uint8_t* const found = std::find(FlagsOf(0), FlagsOf(size_), 0);
  if (found == FlagsOf(size_)) return std::nullopt;
  return (found - FlagsOf(0)) / ByteWidth(dtype());
}

bool Buffer::Overlaps(const Buffer& other) const {
  return size_ > 0 && other.size_ > 0 &&
         std::less()(AddressOf(0), other.AddressOf(other.size_)) &&
         std::less()(other.AddressOf(0), AddressOf(size_));
}

Tensor Buffer::AsTensor() const {
  return Tensor::Wrap(dtype(), shape_, AddressOf(0), memory_);
}

}  // namespace weft::interp
