// Quotients and remainders of integers. A zero divisor gives 0, so `x / x` is
// not always 1.

#include "transforms/simplify/rules/rule.h"

namespace weft::rules {

List<Rule> DivisionRules() {
  static constexpr Rule kRules[] = {
      {"x / 0", "0", kIntegers},
      {"0 / x", "0", kIntegers},
      {"x / 1", "x", kIntegers},
      {"x / -1", "-x", kSigned},
      {"x / x", "1", kSigned, "x != 0", Evidence::kTests},
      {"x % 0", "0", kIntegers},
      {"0 % x", "0", kIntegers},
      {"x % 1", "0", kIntegers},
      {"x % -1", "0", kSigned},
      {"x % x", "0", kSigned, "true", Evidence::kTests},
      {"(x % y) % y", "x % y", kSigned, "true", Evidence::kTests},
      {"x / y * y + x % y", "x", kSigned, "y != 0", Evidence::kTests},
      {"x - x / y * y", "x % y", kSigned, "y != 0", Evidence::kTests},
      {"x / c / d", "x / (c * d)", kIndex, "c > 0 && d > 0"},
      {"x * y / y", "x", kIndex, "y != 0"},
      {"x * y % y", "0", kIndex},

      // Truncation rounds down where the signs agree.
      {"x / y", "floordiv(x, y)", kUnsigned},
      {"x % y", "floormod(x, y)", kUnsigned},
      {"x / y", "floordiv(x, y)", kSigned, "x >= 0 && y >= 0"},
      {"x % y", "floormod(x, y)", kSigned, "x >= 0 && y >= 0"},
      {"x / y", "floordiv(x, y)", kSigned, "x <= 0 && y <= 0",
       Evidence::kTests},
      {"x % y", "floormod(x, y)", kSigned, "x <= 0 && y <= 0",
       Evidence::kTests},

      {"floordiv(x, 0)", "0", kIntegers},
      {"floordiv(0, x)", "0", kIntegers},
      {"floordiv(x, 1)", "x", kIntegers},
      {"floordiv(x, -1)", "-x", kSigned},
      {"floordiv(x, x)", "1", kIntegers, "x != 0", Evidence::kTests},
      {"floordiv(x, y)", "0", kSized, "x >= 0 && x < y"},
      {"floordiv(x * y, y)", "x", kIndex, "y != 0"},
      {"floordiv(floordiv(x, c), d)", "floordiv(x, c * d)", kIndex,
       "c > 0 && d > 0"},
      {"floordiv(floormod(x, y), y)", "0", kIntegers, "true", Evidence::kTests},

      {"floormod(x, 0)", "0", kIntegers},
      {"floormod(0, x)", "0", kIntegers},
      {"floormod(x, 1)", "0", kIntegers},
      {"floormod(x, -1)", "0", kSigned},
      {"floormod(x, x)", "0", kIntegers, "true", Evidence::kTests},
      {"floormod(x, y)", "x", kSized, "x >= 0 && x < y"},
      {"floormod(x * y, y)", "0", kIndex},
      {"floormod(floormod(x, y), y)", "floormod(x, y)", kIntegers, "true",
       Evidence::kTests},
      {"floordiv(x, y) * y + floormod(x, y)", "x", kIntegers, "y != 0",
       Evidence::kTests},
      {"x - floordiv(x, y) * y", "floormod(x, y)", kIntegers, "y != 0",
       Evidence::kTests},

      {"ceildiv(x, 0)", "0", kIntegers},
      {"ceildiv(0, x)", "0", kIntegers},
      {"ceildiv(x, 1)", "x", kIntegers},
      {"ceildiv(x, x)", "1", kIntegers, "x != 0", Evidence::kTests},
      {"ceildiv(x * y, y)", "x", kIndex, "y != 0"},
  };
  return kRules;
}

}  // namespace weft::rules
