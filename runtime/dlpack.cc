#include "runtime/dlpack.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

// kDLBool, which DLPack has had since 0.8.
constexpr uint8_t kBoolCode = 6;

bool IsRowMajor(const DLTensor& tensor) {
  if (tensor.strides == nullptr) return true;
  int64_t stride = 1;
  for (int axis = tensor.ndim - 1; axis >= 0; --axis) {
    if (tensor.shape[axis] > 1 && tensor.strides[axis] != stride) return false;
    stride *= tensor.shape[axis];
  }
  return true;
}

}  // namespace

DLDataType ToDLDataType(DType dtype) {
  uint8_t code = kDLInt;
  if (IsUnsigned(dtype)) code = kDLUInt;
  if (IsFloat(dtype)) code = dtype == DType::kBF16 ? kDLBfloat : kDLFloat;
  if (dtype == DType::kBool) code = kBoolCode;
  return {code, static_cast<uint8_t>(8 * ByteWidth(dtype)), 1};
}

absl::StatusOr<DType> FromDLDataType(DLDataType type) {
  for (int i = 0; i < kNumDTypes; ++i) {
    const DLDataType known = ToDLDataType(static_cast<DType>(i));
    if (known.code == type.code && known.bits == type.bits && type.lanes == 1)
      return static_cast<DType>(i);
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "its element type (DLPack code ", int{type.code}, ", ", int{type.bits},
      " bits, ", int{type.lanes}, " lanes) is not one of Weft's"));
}

absl::StatusOr<Tensor> FromDLTensor(const DLTensor& tensor,
                                    std::shared_ptr<const void> owner) {
  constexpr int kMostDims = 64;
  if (tensor.device.device_type != kDLCPU &&
      tensor.device.device_type != kDLCUDAHost)
    return absl::InvalidArgumentError("it is not in the CPU's memory");
  if (tensor.ndim < 0 || tensor.ndim > kMostDims ||
      (tensor.ndim > 0 && tensor.shape == nullptr))
    return absl::InvalidArgumentError("it has no valid shape");
  WEFT_ASSIGN_OR_RETURN(const DType dtype, FromDLDataType(tensor.dtype));
  const Extents shape(tensor.shape, tensor.ndim);
  WEFT_ASSIGN_OR_RETURN(const int64_t bytes, CheckedByteSize(dtype, shape));
  if (bytes == 0)
    return Tensor::Wrap(dtype, shape, tensor.data, std::move(owner));
  if (tensor.data == nullptr)
    return absl::InvalidArgumentError("its data is null");
  if (!IsRowMajor(tensor))
    return absl::InvalidArgumentError(
        "it is not contiguous in row-major order");
  char* const data = static_cast<char*>(tensor.data) + tensor.byte_offset;
  if (reinterpret_cast<uintptr_t>(data) % ByteWidth(dtype) != 0)
    return absl::InvalidArgumentError(
        "its data is not aligned to its elements");
  return Tensor::Wrap(dtype, shape, data, std::move(owner));
}

DLTensor ViewAsDLTensor(const Tensor& tensor) {
  return {.data = tensor.data(),
          .device = {kDLCPU, 0},
          .ndim = tensor.rank(),
          .dtype = ToDLDataType(tensor.dtype()),
          .shape = const_cast<int64_t*>(tensor.shape().data()),
          .strides = nullptr,
          .byte_offset = 0};
}

DLManagedTensor* ToDLManagedTensor(Tensor tensor) {
  struct Holder {
    Tensor tensor;
    absl::InlinedVector<int64_t, 6> strides;
    DLManagedTensor managed = {};
  };
  absl::InlinedVector<int64_t, 6> strides(tensor.rank());
  auto* const holder = new Holder{std::move(tensor), std::move(strides)};
  int64_t stride = 1;
  for (int axis = holder->tensor.rank() - 1; axis >= 0; --axis) {
    holder->strides[axis] = stride;
    stride *= std::max<int64_t>(holder->tensor.shape()[axis], 1);
  }
  holder->managed = {.dl_tensor = ViewAsDLTensor(holder->tensor),
                     .manager_ctx = holder,
                     .deleter = [](DLManagedTensor* self) {
                       delete static_cast<Holder*>(self->manager_ctx);
                     }};
  holder->managed.dl_tensor.strides = holder->strides.data();
  return &holder->managed;
}

}  // namespace weft
