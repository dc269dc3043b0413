// The element types of scalars and tensors.

#ifndef WEFT_RUNTIME_DTYPE_H_
#define WEFT_RUNTIME_DTYPE_H_

#include <cstdint>
#include <optional>
#include <string_view>

namespace weft {

enum class DType : uint8_t {
  kBool,
  kI8,
  kI16,
  kI32,
  kI64,
  kU8,
  kU16,
  kU32,
  kU64,
  kF16,
  kBF16,
  kF32,
  kF64,
  kIndex,  // Signed, 64 bits: loop variables, extents and subscripts.
};

inline constexpr int kNumDTypes = static_cast<int>(DType::kIndex) + 1;

// The spelling in Weft's text format, such as "f32".
std::string_view DTypeName(DType dtype);
std::optional<DType> ParseDType(std::string_view name);

// The size of one element in memory.
constexpr int ByteWidth(DType dtype) {
  using enum DType;
  switch (dtype) {
    case kBool:
    case kI8:
    case kU8:
      return 1;
    case kI16:
    case kU16:
    case kF16:
    case kBF16:
      return 2;
    case kI32:
    case kU32:
    case kF32:
      return 4;
    case kI64:
    case kU64:
    case kF64:
    case kIndex:
      break;
  }
  return 8;
}

// The number of bits that carry the value.
constexpr int BitWidth(DType dtype) {
  return dtype == DType::kBool ? 1 : 8 * ByteWidth(dtype);
}

constexpr bool IsFloat(DType dtype) {
  return dtype >= DType::kF16 && dtype <= DType::kF64;
}

// True of signed integers and `index`; false of floats.
constexpr bool IsSigned(DType dtype) {
  return (dtype >= DType::kI8 && dtype <= DType::kI64) ||
         dtype == DType::kIndex;
}

// True of unsigned integers; false of `bool`.
constexpr bool IsUnsigned(DType dtype) {
  return dtype >= DType::kU8 && dtype <= DType::kU64;
}

constexpr bool IsInteger(DType dtype) {
  return IsSigned(dtype) || IsUnsigned(dtype);
}

}  // namespace weft

#endif  // WEFT_RUNTIME_DTYPE_H_
