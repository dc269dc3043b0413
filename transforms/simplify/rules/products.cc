// Products and magnitudes of integers.

#include "transforms/simplify/rules/rule.h"

namespace weft::rules {

List<Rule> ProductRules() {
  static constexpr Rule kRules[] = {
      {"x * 0", "0", kIntegers},
      {"x * 1", "x", kIntegers},
      {"x * -1", "-x", kSigned},
      {"(x * c) * d", "x * (c * d)", kIntegers},
      {"-x * c", "x * -c", kIntegers},
      {"-(x * c)", "x * -c", kIntegers},
      {"-x * -y", "x * y", kIntegers},
      {"x * c + x", "x * (c + 1)", kIntegers},
      {"x * c - x", "x * (c - 1)", kIntegers},
      {"x - x * c", "x * (1 - c)", kIntegers},
      {"x * c + x * d", "x * (c + d)", kIntegers},
      {"x * c - x * d", "x * (c - d)", kIntegers},
      // For `index`, y + z could overflow where x is 0.
      {"x * y + x * z", "x * (y + z)", kSized},
      {"x * y - x * z", "x * (y - z)", kSized},

      {"abs(x)", "x", kUnsigned},
      {"abs(x)", "x", kSigned, "x >= 0"},
      {"abs(x)", "-x", kSigned, "x <= 0"},
      {"abs(-x)", "abs(x)", kSigned},
      {"abs(abs(x))", "abs(x)", kSigned},
  };
  return kRules;
}

}  // namespace weft::rules
