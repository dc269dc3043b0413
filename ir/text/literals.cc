#include "ir/text/literals.h"

#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/charconv.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace weft::text {
namespace {

constexpr std::string_view kEscapes = "nrt\\\"`";
constexpr std::string_view kEscaped = "\n\r\t\\\"`";

}  // namespace

absl::StatusOr<Scalar> NumberAs(DType dtype, std::string_view digits,
                                bool is_negative) {
  const auto refuse = [&](std::string_view fault, std::string_view subject) {
    return absl::InvalidArgumentError(
        absl::StrCat(is_negative ? "-" : "", digits, fault, subject));
  };
  const char* const end = digits.data() + digits.size();
  uint64_t whole = 0;
  const auto as_integer = std::from_chars(digits.data(), end, whole);
  if (!IsFloat(dtype) && !digits.empty() && as_integer.ptr == end) {
    uint64_t most = ~uint64_t{0} >> (64 - BitWidth(dtype));
    if (IsSigned(dtype)) {
      most = (most / 2) + (is_negative ? 1 : 0);
    } else if (is_negative) {
      most = 0;
    }
    if (as_integer.ec != std::errc() || whole > most)
      return refuse(" does not fit in ", DTypeName(dtype));
    return Scalar{.i = static_cast<int64_t>(is_negative ? -whole : whole)};
  }

  double real = 0;
  const auto as_float = absl::from_chars(digits.data(), end, real);
  if (digits.empty() || digits[0] == '-' || as_float.ptr != end)
    return refuse(" is not a number", "");
  if (!IsFloat(dtype))
    return refuse(" is no integer, so it cannot be ", DTypeName(dtype));
  if (std::isnan(real))
    return Scalar{.f = std::numeric_limits<double>::quiet_NaN()};
  const double rounded = RoundToFloat(dtype, real);
  if (std::isinf(rounded) != std::isinf(real) ||
      (as_float.ec != std::errc() && real > 1))
    return refuse(" does not fit in ", DTypeName(dtype));
  return Scalar{.f = is_negative ? -rounded : rounded};
}

size_t EscapeLength(std::string_view text) {
  if (text.size() >= 4 && text[1] == 'x' && absl::ascii_isxdigit(text[2]) &&
      absl::ascii_isxdigit(text[3]))
    return 4;
  return text.size() >= 2 && kEscapes.find(text[1]) != std::string_view::npos
             ? 2
             : 0;
}

std::string Unescaped(std::string_view text) {
  std::string value;
  for (size_t at = text.find('\\'); at != std::string_view::npos;
       at = text.find('\\')) {
    value += text.substr(0, at);
    text.remove_prefix(at);
    if (text[1] == 'x') {
      value += absl::HexStringToBytes(text.substr(2, 2));
    } else {
      value += kEscaped[kEscapes.find(text[1])];
    }
    text.remove_prefix(EscapeLength(text));
  }
  value += text;
  return value;
}

}  // namespace weft::text
