// The interpreter's tensors and buffers: memory that knows what was written.

#ifndef WEFT_INTERP_BUFFER_H_
#define WEFT_INTERP_BUFFER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "interp/independence.h"
#include "runtime/externs.h"
#include "runtime/tensor.h"

namespace weft::interp {

// A scalar, or one lane of a vector. If it is unwritten, `value` means nothing.
struct Lane {
  Scalar value = {.i = 0};
  bool written = true;
};
inline constexpr Lane kUnwritten = {.written = false};

// A handle, like Tensor: copies share the elements.
class Buffer {
 public:
  // Read-only: an argument, a constant or the result of an external function.
  static Buffer Borrow(Tensor tensor);
  // These two are unwritten.
  static absl::StatusOr<Buffer> Allocate(DType dtype, Extents shape);
  static absl::StatusOr<Buffer> AllocateWith(const Allocator& allocator,
                                             DType dtype, Extents shape);
  // It has a shape but no elements, as after an `alloc` with a false condition.
  static Buffer Absent(DType dtype, std::vector<int64_t> shape);

  // A writable copy, in which what was unwritten still is.
  absl::StatusOr<Buffer> Copy() const;
  // An alias of the elements from `offset` on.
  absl::StatusOr<Buffer> View(int64_t offset, std::vector<int64_t> shape) const;
  // An alias of the bytes from `offset` on, which become unwritten.
  absl::StatusOr<Buffer> Place(int64_t offset, DType dtype,
                               Extents shape) const;

  DType dtype() const { return memory_->elements.dtype(); }
  const std::vector<int64_t>& shape() const { return shape_; }
  int64_t size() const { return size_; }
  bool is_absent() const { return is_absent_; }
  bool is_read_only() const { return memory_->written == nullptr; }
  std::string TypeText() const { return FormatTensorType(dtype(), shape_); }

  // The least subscript of an axis.
  int64_t origin(size_t axis) const {
    return origins_.empty() ? 0 : origins_[axis];
  }
  bool has_origins() const { return !origins_.empty(); }
  void set_origins(std::vector<int64_t> origins) {
    origins_ = std::move(origins);
  }

  // `position` is row-major, and must be in [0, size()).
  Lane Get(int64_t position) const;
  void Set(int64_t position, Lane lane) const;
  Touches& TouchesOf(int64_t position) const;
  // From the start of the buffer that this may be a view of.
  int64_t ByteOffset(int64_t position) const {
    return (offset_ + position) * ByteWidth(dtype());
  }
  // The same for an element and all its aliases.
  const void* IdentityOf(int64_t position) const { return AddressOf(position); }

  std::optional<int64_t> FirstUnwritten() const;
  void MarkAllWritten() const { Mark(0, size_, true); }
  // Gives the memory back. Neither this nor its views may be used afterwards.
  void Free() const { *memory_ = Memory(); }
  bool Overlaps(const Buffer& other) const;
  // The same elements, not a copy.
  Tensor AsTensor() const;

 private:
  // What a buffer and its views share.
  struct Memory {
    Tensor elements;
    // A flag for each byte, since `Place` may put another dtype over them.
    std::shared_ptr<uint8_t> written;
    // Empty until an independent loop comes.
    std::vector<Touches> touches;
  };

  explicit Buffer(Memory memory);
  static absl::StatusOr<Buffer> Unwritten(Tensor elements);

  char* AddressOf(int64_t position) const {
    return memory_->elements.data_as<char>() + ByteOffset(position);
  }
  uint8_t* FlagsOf(int64_t position) const {
    return memory_->written.get() + ByteOffset(position);
  }
  void Mark(int64_t position, int64_t count, bool written) const;

  std::shared_ptr<Memory> memory_;
  std::vector<int64_t> shape_;
  std::vector<int64_t> origins_;
  int64_t offset_ = 0;
  int64_t size_ = 0;
  bool is_absent_ = false;
};

}  // namespace weft::interp

#endif  // WEFT_INTERP_BUFFER_H_
