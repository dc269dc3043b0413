#include "frontends/onnx/file/element_types.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "frontends/onnx/errors.h"
#include "runtime/status_macros.h"

namespace weft::onnx_import {
namespace {

using enum ElementType::Form;
using enum SmallFloat::Specials;
using enum DType;

// By code. The installed protos may be older than the last of these.
constexpr auto kElementTypes = std::to_array<ElementType>({
    {"undefined"},
    {"float", kPlain, kF32},
    {"uint8", kPlain, kU8},
    {"int8", kPlain, kI8},
    {"uint16", kPlain, kU16},
    {"int16", kPlain, kI16},
    {"int32", kPlain, kI32},
    {"int64", kPlain, kI64},
    {"string", kString},
    {"bool", kPlain, kBool},
    {"float16", kPlain, kF16},
    {"double", kPlain, kF64},
    {"uint32", kPlain, kU32},
    {"uint64", kPlain, kU64},
    {"complex64"},
    {"complex128"},
    {"bfloat16", kPlain, kBF16},
    {"float8e4m3fn", kSmallFloat, kU8, 0, {4, 3, 7, kLastIsNan}},
    {"float8e4m3fnuz", kSmallFloat, kU8, 0, {4, 3, 8, kMinusZeroIsNan}},
    {"float8e5m2", kSmallFloat, kU8, 0, {5, 2, 15, kIeee}},
    {"float8e5m2fnuz", kSmallFloat, kU8, 0, {5, 2, 16, kMinusZeroIsNan}},
    {"uint4", kSmallInteger, kU8, 4},
    {"int4", kSmallInteger, kI8, 4},
    {"float4e2m1", kSmallFloat, kU8, 4, {2, 1, 1, kNone}},
    {"float8e8m0", kSmallFloat, kU8, 0, {8, 0, 127, kLastIsNan}},
    {"uint2", kSmallInteger, kU8, 2},
    {"int2", kSmallInteger, kI8, 2},
    {"float6e2m3"},
    {"float6e3m2"},
});

}  // namespace

double SmallFloat::ValueOf(int code) const {
  const int magnitude = code % sign_bit();
  const int unit = 1 << mantissa_bits;
  const int exponent = magnitude / unit;
  const int mantissa = magnitude % unit;
  const double sign = code == magnitude ? 1 : -1;
  if ((specials == kLastIsNan && magnitude == sign_bit() - 1) ||
      (specials == kMinusZeroIsNan && code == sign_bit()))
    return NAN;
  if (specials == kIeee && exponent == (1 << exponent_bits) - 1)
    return mantissa == 0 ? sign * INFINITY : NAN;
  const bool is_subnormal = exponent == 0 && is_signed();
  return sign * std::ldexp(is_subnormal ? 2 * mantissa : unit + mantissa,
                           exponent - bias - mantissa_bits);
}

absl::StatusOr<const ElementType*> ElementTypeNumbered(int64_t code) {
  if (code <= 0) return Invalid("the element type is undefined");
  if (code >= std::ssize(kElementTypes))
    return Lacking("the element type numbered ", code);
  const ElementType& type = kElementTypes[code];
  if (type.form == kLacking) return Lacking("the element type ", type.name);
  return &type;
}

const ElementType* ElementTypeNamed(std::string_view name) {
  const auto* found =
      std::ranges::find(kElementTypes, name, &ElementType::name);
  return found != kElementTypes.end() ? found : nullptr;
}

const ElementType* ElementTypeOf(DType dtype) {
  return std::ranges::find_if(kElementTypes, [&](const ElementType& type) {
    return type.is_plain() && type.dtype == (dtype == kIndex ? kI64 : dtype);
  });
}

absl::StatusOr<DType> DecodeDType(int64_t code) {
  WEFT_ASSIGN_OR_RETURN(const ElementType* const type,
                        ElementTypeNumbered(code));
  if (!type->is_plain()) return Lacking("the element type ", type->name);
  return type->dtype;
}

}  // namespace weft::onnx_import
