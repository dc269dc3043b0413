// One value of any element type: how it is held, rounded, stored and printed.

#ifndef WEFT_RUNTIME_SCALAR_H_
#define WEFT_RUNTIME_SCALAR_H_

#include <cstdint>
#include <cstring>
#include <string>

#include "runtime/dtype.h"

namespace weft {

// A value whose DType is known from context. A float of any width is `f`, which
// holds it exactly. An integer is `i`, sign- or zero-extended; a `u64` is its
// bit pattern, and a `bool` is 0 or 1.
union Scalar {
  int64_t i;
  double f;
};

namespace internal {

// For `f16` and `bf16`. Encoding rounds to nearest even.
uint16_t EncodeFloat16(DType dtype, double value);
double DecodeFloat16(DType dtype, uint16_t bits);

template <class T>
T LoadUnaligned(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

template <class T>
void StoreUnaligned(T value, void* address) {
  std::memcpy(address, &value, sizeof(T));
}

}  // namespace internal

// Reads one element. `address` need not be aligned.
inline Scalar LoadScalar(DType dtype, const void* address) {
  using enum DType;
  using internal::LoadUnaligned;
  switch (dtype) {
    case kBool:
      return {.i = LoadUnaligned<uint8_t>(address) != 0};
    case kI8:
      return {.i = LoadUnaligned<int8_t>(address)};
    case kI16:
      return {.i = LoadUnaligned<int16_t>(address)};
    case kI32:
      return {.i = LoadUnaligned<int32_t>(address)};
    case kU8:
      return {.i = LoadUnaligned<uint8_t>(address)};
    case kU16:
      return {.i = LoadUnaligned<uint16_t>(address)};
    case kU32:
      return {.i = LoadUnaligned<uint32_t>(address)};
    case kF16:
    case kBF16:
      return {.f = internal::DecodeFloat16(dtype,
                                           LoadUnaligned<uint16_t>(address))};
    case kF32:
      return {.f = LoadUnaligned<float>(address)};
    case kF64:
      return {.f = LoadUnaligned<double>(address)};
    case kI64:
    case kU64:
    case kIndex:
      break;
  }
  return {.i = LoadUnaligned<int64_t>(address)};
}

// Writes one element, rounding or wrapping a value that does not fit.
inline void StoreScalar(DType dtype, Scalar value, void* address) {
  using enum DType;
  using internal::StoreUnaligned;
  switch (dtype) {
    case kBool:
      return StoreUnaligned<uint8_t>(value.i != 0, address);
    case kI8:
    case kU8:
      return StoreUnaligned(static_cast<uint8_t>(value.i), address);
    case kI16:
    case kU16:
      return StoreUnaligned(static_cast<uint16_t>(value.i), address);
    case kI32:
    case kU32:
      return StoreUnaligned(static_cast<uint32_t>(value.i), address);
    case kI64:
    case kU64:
    case kIndex:
      return StoreUnaligned(value.i, address);
    case kF16:
    case kBF16:
      return StoreUnaligned(internal::EncodeFloat16(dtype, value.f), address);
    case kF32:
      return StoreUnaligned(static_cast<float>(value.f), address);
    case kF64:
      return StoreUnaligned(value.f, address);
  }
}

// The nearest value of a float type, in one rounding. Ties go to even, and
// overflow gives an infinity.
inline double RoundToFloat(DType dtype, double value) {
  if (dtype == DType::kF32) return static_cast<float>(value);
  if (dtype == DType::kF64) return value;
  return internal::DecodeFloat16(dtype, internal::EncodeFloat16(dtype, value));
}

// Keeps the low BitWidth(dtype) bits, extended as Scalar holds them. For `bool`
// that is the lowest bit, unlike a cast, which compares with zero.
inline int64_t WrapToInteger(DType dtype, int64_t value) {
  const int unused_bits = 64 - BitWidth(dtype);
  const uint64_t shifted = static_cast<uint64_t>(value) << unused_bits;
  return IsSigned(dtype) ? static_cast<int64_t>(shifted) >> unused_bits
                         : static_cast<int64_t>(shifted >> unused_bits);
}

// The nearest double, which is exact except for integers beyond 2^53.
inline double ScalarToDouble(DType dtype, Scalar value) {
  if (IsFloat(dtype)) return value.f;
  if (dtype == DType::kU64) {
    return static_cast<double>(static_cast<uint64_t>(value.i));
  }
  return static_cast<double>(value.i);
}

// A float gets the fewest digits that read back exactly through strtod and
// RoundToFloat. It always has a point or an exponent, or is inf, -inf or nan.
std::string FormatScalar(DType dtype, Scalar value);

}  // namespace weft

#endif  // WEFT_RUNTIME_SCALAR_H_
