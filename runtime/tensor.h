// Dense tensors in host memory: the inputs, outputs and constants of programs.

#ifndef WEFT_RUNTIME_TENSOR_H_
#define WEFT_RUNTIME_TENSOR_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/dtype.h"
#include "runtime/scalar.h"

namespace weft {

// Allocated storage starts on a cache line, which suits the widest vectors.
inline constexpr int64_t kTensorAlignment = 64;

// No tensor is larger than this (256 GiB), so that a corrupt shape is an error
// even where the system would promise any amount of memory.
inline constexpr int64_t kMaxTensorBytes = int64_t{1} << 38;

// The handle of a tensor up to this rank is copied without allocating.
inline constexpr size_t kUsualRank = 6;

using Extents = absl::Span<const int64_t>;

// A handle to row-major elements. Copies share the elements, and `const`
// applies to the handle alone.
class Tensor {
 public:
  Tensor() = default;

  // The elements start uninitialised. Fails as CheckedByteSize does, or when
  // memory runs out.
  static absl::StatusOr<Tensor> Allocate(DType dtype, Extents shape);

  // Views memory that `owner` keeps alive, or the caller does if it is null.
  // `shape` must pass CheckedByteSize.
  static Tensor Wrap(DType dtype, Extents shape, void* data,
                     std::shared_ptr<const void> owner);

  // False only for a default-constructed tensor.
  bool defined() const { return defined_; }

  DType dtype() const { return dtype_; }
  // It lies in the handle, so it lasts only while that is not moved.
  Extents shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  int64_t size() const { return size_; }  // In elements.
  int64_t byte_size() const { return size_ * ByteWidth(dtype_); }

  // What keeps the elements alive. Null if the caller does.
  const std::shared_ptr<const void>& owner() const { return owner_; }
  void* data() const { return data_; }
  template <class T>
  T* data_as() const {
    return static_cast<T*>(data_);
  }

  // `flat` is a row-major position in [0, size()), and is not checked.
  Scalar Get(int64_t flat) const { return LoadScalar(dtype_, AddressOf(flat)); }
  void Set(int64_t flat, Scalar value) {
    StoreScalar(dtype_, value, AddressOf(flat));
  }

  // The same elements under a shape of the same size.
  Tensor Reshaped(Extents shape) const;

  // A copy with storage of its own.
  absl::StatusOr<Tensor> Clone() const;

 private:
  char* AddressOf(int64_t flat) const {
    return data_as<char>() + flat * ByteWidth(dtype_);
  }

  absl::InlinedVector<int64_t, kUsualRank> shape_;
  std::shared_ptr<const void> owner_;
  void* data_ = nullptr;
  int64_t size_ = 0;
  DType dtype_ = DType::kF32;
  bool defined_ = false;
};

// Fails if a dimension is negative, or if the size exceeds kMaxTensorBytes. The
// nonzero dimensions of an empty tensor may not multiply to more either.
absl::StatusOr<int64_t> CheckedByteSize(DType dtype, Extents shape);

// Such as "f32[1, 3]", or "f32[]" for rank 0.
std::string FormatTensorType(DType dtype, Extents shape);

// Such as "[[1, 2], [3, ...]]" when `max_elements` is 3.
std::string FormatTensorElements(const Tensor& tensor, int64_t max_elements);

}  // namespace weft

#endif  // WEFT_RUNTIME_TENSOR_H_
