#include "runtime/scalar.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <limits>

namespace weft {
namespace {

// The layout of a 16-bit float: a sign, then the exponent, then the fraction.
struct Float16Format {
  static constexpr int kSignBit = 0x8000;

  explicit Float16Format(DType dtype)
      : fraction_bits(dtype == DType::kF16 ? 10 : 7),
        min_exponent(dtype == DType::kF16 ? -14 : -126),
        infinity((kSignBit - 1) >> fraction_bits << fraction_bits),
        quiet_nan(infinity | 1 << (fraction_bits - 1)) {}

  int fraction_bits;
  int min_exponent;  // Of a normal number.
  int infinity;
  int quiet_nan;
};

int EncodeMagnitude(const Float16Format& format, double magnitude) {
  if (std::isnan(magnitude)) return format.quiet_nan;
  if (std::isinf(magnitude)) return format.infinity;
  if (magnitude == 0) return 0;
  const int exponent = std::max(std::ilogb(magnitude), format.min_exponent);
  const int significand = static_cast<int>(
      std::nearbyint(std::ldexp(magnitude, format.fraction_bits - exponent)));
  // The significand's leading bit carries into the exponent field. That covers
  // subnormals, which lack it, and rounding up to a power of two.
  const int bits =
      ((exponent - format.min_exponent) << format.fraction_bits) + significand;
  return std::min(bits, format.infinity);
}

double DecodeMagnitude(const Float16Format& format, int bits) {
  if (bits > format.infinity) return std::numeric_limits<double>::quiet_NaN();
  if (bits == format.infinity) return std::numeric_limits<double>::infinity();
  const int steps = std::max((bits >> format.fraction_bits) - 1, 0);
  const int significand = bits - (steps << format.fraction_bits);
  return std::ldexp(significand,
                    format.min_exponent + steps - format.fraction_bits);
}

// The double with the fewest decimal digits that rounds to `value`.
double ShortestEquivalent(DType dtype, double value) {
  if (dtype == DType::kF64) return value;
  for (int decimals = 0; decimals < std::numeric_limits<float>::max_digits10;
       ++decimals) {
    char text[32];
    const char* end = std::to_chars(text, std::end(text), value,
                                    std::chars_format::scientific, decimals)
                          .ptr;
    double candidate = 0;
    std::from_chars(text, end, candidate);
    if (RoundToFloat(dtype, candidate) == value) return candidate;
  }
  return value;
}

std::string FormatFloat(DType dtype, double value) {
  if (std::isnan(value)) return "nan";
  if (std::isinf(value)) return value < 0 ? "-inf" : "inf";
  value = ShortestEquivalent(dtype, value);
  const double magnitude = std::abs(value);
  const bool is_moderate =
      magnitude == 0 || (magnitude >= 1e-4 && magnitude < 1e16);
  const std::chars_format style =
      is_moderate ? std::chars_format::fixed : std::chars_format::scientific;
  char buffer[32];
  std::string text(buffer,
                   std::to_chars(buffer, std::end(buffer), value, style).ptr);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return text;
}

}  // namespace

namespace internal {

uint16_t EncodeFloat16(DType dtype, double value) {
  const int sign = std::signbit(value) ? Float16Format::kSignBit : 0;
  return static_cast<uint16_t>(
      sign | EncodeMagnitude(Float16Format(dtype), std::abs(value)));
}

double DecodeFloat16(DType dtype, uint16_t bits) {
  const double magnitude =
      DecodeMagnitude(Float16Format(dtype), bits & ~Float16Format::kSignBit);
  return (bits & Float16Format::kSignBit) != 0 ? -magnitude : magnitude;
}

}  // namespace internal

std::string FormatScalar(DType dtype, Scalar value) {
  if (IsFloat(dtype)) return FormatFloat(dtype, value.f);
  if (dtype == DType::kBool) return value.i != 0 ? "true" : "false";
  if (IsUnsigned(dtype)) return std::to_string(static_cast<uint64_t>(value.i));
  return std::to_string(value.i);
}

}  // namespace weft
