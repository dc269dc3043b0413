#include "tests/opencl/shim/inexact.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstddef>
#include <string>
#include <string_view>

namespace weft::shim {
namespace {

// A divisor that is one unit off puts the quotient up to two units off, and
// rounding adds a half. A hash of the bits chooses the direction.
constexpr std::string_view kPrelude = R"(
#define SHIM static __attribute__((overloadable))
#define SHIM_FLOATS(n) \
  SHIM float##n shim_moved(float##n x, int units) { \
    const uint##n hash = as_uint##n(x) * 0x9e3779b1u; \
    const int##n step = (as_int##n(hash >> 31) * 2 - 1) * units; \
    return fabs(x) > 0x1p-126f && fabs(x) < FLT_MAX \
        ? as_float##n(as_int##n(x) + step) : x; \
  } \
  SHIM float##n shim_divisor(float##n x) { return shim_moved(x, 1); } \
  SHIM float##n shim_sqrt(float##n x) { return shim_moved(sqrt(x), 2); }
#define SHIM_KEPT(type) SHIM type shim_divisor(type x) { return x; }
#define SHIM_DOUBLES(n) \
  SHIM_KEPT(double##n) SHIM double##n shim_sqrt(double##n x) { return sqrt(x); }
#define SHIM_INTEGERS(n) \
  SHIM_KEPT(int##n) SHIM_KEPT(uint##n) SHIM_KEPT(long##n) SHIM_KEPT(ulong##n)
#define SHIM_WIDTHS(define) define() define(2) define(4) define(8) define(16)
SHIM_WIDTHS(SHIM_FLOATS)
SHIM_WIDTHS(SHIM_INTEGERS)
#ifdef cl_khr_fp64
SHIM_WIDTHS(SHIM_DOUBLES)
#endif
#undef sqrt
#define sqrt shim_sqrt
#line 1
)";

bool IsInWord(char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; }

// The length of the bracketed text at the start.
size_t BracketedLength(std::string_view text) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '(' || text[i] == '[') ++depth;
    if ((text[i] == ')' || text[i] == ']') && --depth == 0) return i + 1;
  }
  return text.size();
}

bool StartsWithCast(std::string_view text) {
  constexpr std::array<std::string_view, 11> kTypes = {
      "bool", "char", "uchar", "short", "ushort", "int",
      "uint", "long", "ulong", "float", "double"};
  if (!text.starts_with('(')) return false;
  const std::string_view inside = text.substr(1, BracketedLength(text) - 2);
  const std::string_view type =
      inside.substr(0, inside.find_last_not_of("0123456789") + 1);
  return inside.ends_with('*') || std::ranges::count(kTypes, type) != 0;
}

// The length of the operand of a division at the start.
size_t OperandLength(std::string_view text) {
  size_t end = 0;
  while (true) {
    end = std::min(text.find_first_not_of(" \n-+!~*&", end), text.size());
    if (!StartsWithCast(text.substr(end))) break;
    end += BracketedLength(text.substr(end));
  }
  const bool is_number = end < text.size() && std::isdigit(text[end]) != 0;
  while (end < text.size()) {
    const char c = text[end];
    const bool signs_exponent = is_number && (c == '-' || c == '+') &&
                                (text[end - 1] == 'e' || text[end - 1] == 'p');
    if (c == '(' || c == '[') {
      end += BracketedLength(text.substr(end));
    } else if (IsInWord(c) || signs_exponent) {
      ++end;
    } else {
      break;
    }
  }
  return end;
}

std::string WithDivisorsMoved(std::string_view text) {
  std::string result;
  for (size_t at = 0; (at = text.find(" / ")) != std::string_view::npos;) {
    result += text.substr(0, at + 3);
    text.remove_prefix(at + 3);
    const std::string_view divisor = text.substr(0, OperandLength(text));
    // An integer may be a part of a constant expression.
    if (divisor.find_first_not_of("0123456789ULul") == std::string_view::npos)
      continue;
    result += "shim_divisor(" + WithDivisorsMoved(divisor) + ")";
    text.remove_prefix(divisor.size());
  }
  return result.append(text);
}

}  // namespace

std::string WithInexactDivision(std::string_view source) {
  return std::string(kPrelude) + WithDivisorsMoved(source);
}

}  // namespace weft::shim
