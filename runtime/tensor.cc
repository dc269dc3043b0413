#include "runtime/tensor.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "runtime/check.h"
#include "runtime/status_macros.h"
#include "runtime/system/memory_limit.h"
#include "runtime/system/pages.h"

namespace weft {

absl::StatusOr<Tensor> Tensor::Allocate(DType dtype, Extents shape) {
  WEFT_ASSIGN_OR_RETURN(const int64_t bytes, CheckedByteSize(dtype, shape));
  // glibc's aligned allocation cannot reuse a freed block of the same size, so
  // each call's results would fault in new pages.
  size_t room = bytes + kTensorAlignment;
  void* const block = std::malloc(room);
  if (block == nullptr) {
    return OutOfMemoryError(absl::StrCat("a tensor of type ",
                                         FormatTensorType(dtype, shape), " (",
                                         bytes, " bytes)"));
  }
  PreferHugePages(block, room);
  void* data = block;
  return Wrap(dtype, shape, std::align(kTensorAlignment, bytes, data, room),
              std::shared_ptr<void>(block, std::free));
}

Tensor Tensor::Wrap(DType dtype, Extents shape, void* data,
                    std::shared_ptr<const void> owner) {
  const absl::StatusOr<int64_t> bytes = CheckedByteSize(dtype, shape);
  WEFT_CHECK(bytes.ok(), bytes.status().message());
  Tensor tensor;
  tensor.shape_.assign(shape.begin(), shape.end());
  tensor.owner_ = std::move(owner);
  tensor.data_ = data;
  tensor.size_ = *bytes / ByteWidth(dtype);
  tensor.dtype_ = dtype;
  tensor.defined_ = true;
  return tensor;
}

Tensor Tensor::Reshaped(Extents shape) const {
  Tensor reshaped = Wrap(dtype_, shape, data_, owner_);
  WEFT_CHECK(defined_ && reshaped.size_ == size_, "cannot reshape ",
             FormatTensorType(dtype_, shape_), " to ",
             FormatTensorType(dtype_, reshaped.shape_));
  return reshaped;
}

absl::StatusOr<Tensor> Tensor::Clone() const {
  if (!defined_) return Tensor();
  WEFT_ASSIGN_OR_RETURN(Tensor clone, Allocate(dtype_, shape_));
  if (size_ > 0) std::memcpy(clone.data_, data_, byte_size());
  return clone;
}

absl::StatusOr<int64_t> CheckedByteSize(DType dtype, Extents shape) {
  int64_t bytes = ByteWidth(dtype);
  bool is_empty = false;
  bool overflows = false;
  for (const int64_t extent : shape) {
    if (extent < 0) {
      return absl::InvalidArgumentError(
          absl::StrCat("the tensor type ", FormatTensorType(dtype, shape),
                       " has a negative dimension"));
    }
    if (extent == 0) {
      is_empty = true;
    } else {
      overflows |= __builtin_mul_overflow(bytes, extent, &bytes);
    }
  }
  // Proofs that index arithmetic cannot overflow rely on this, empty or not.
  if (overflows ||
      bytes > kMaxTensorBytes * (is_empty ? ByteWidth(dtype) : 1)) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "the tensor type ", FormatTensorType(dtype, shape),
        " is too large: the limit is ", kMaxTensorBytes >> 30, " GiB"));
  }
  return is_empty ? 0 : bytes;
}

std::string FormatTensorType(DType dtype, Extents shape) {
  return absl::StrCat(DTypeName(dtype), "[", absl::StrJoin(shape, ", "), "]");
}

std::string FormatTensorElements(const Tensor& tensor, int64_t max_elements) {
  WEFT_CHECK(tensor.defined());
  // In an empty tensor, the leaves are the lists of the first empty dimension.
  const Extents shape = tensor.shape();
  const size_t depth = std::ranges::find(shape, 0) - shape.begin();
  std::vector<int64_t> subscripts(depth, 0);
  std::string text;
  size_t open_lists = 0;
  for (int64_t flat = 0;; ++flat) {
    if (flat >= max_elements && depth > 0) {
      if (open_lists == 0) return "[...]";
      return text.append("...").append(open_lists, ']');
    }
    text.append(depth - open_lists, '[');
    text += depth < shape.size()
                ? "[]"
                : FormatScalar(tensor.dtype(), tensor.Get(flat));
    open_lists = depth;
    while (open_lists > 0 &&
           ++subscripts[open_lists - 1] == shape[open_lists - 1]) {
      subscripts[--open_lists] = 0;
      text += ']';
    }
    if (open_lists == 0) return text;
    text += ", ";
  }
}

}  // namespace weft
