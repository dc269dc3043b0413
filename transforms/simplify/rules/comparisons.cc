// Comparisons of integers. Order does not survive wrapping, so moving a term
// across `<` is for `index` alone.

#include "transforms/simplify/rules/rule.h"

namespace weft::rules {

List<Rule> ComparisonRules() {
  static constexpr Rule kRules[] = {
      {"x == x", "true", kIntegers},
      {"x != x", "false", kIntegers},
      {"x < x", "false", kNumbers},
      {"x <= x", "true", kIntegers},
      {"x < 0", "false", kUnsigned},
      {"x >= 0", "true", kUnsigned},
      {"!(x == y)", "x != y", kAll},
      {"!(x != y)", "x == y", kAll},
      {"!(x < y)", "x >= y", kIntegers},
      {"!(x <= y)", "x > y", kIntegers},

      {"x + c == d", "x == d - c", kIntegers},
      {"x - c == d", "x == d + c", kIntegers},
      {"c - x == d", "c - d == x", kIntegers},
      {"x - y == 0", "x == y", kIntegers},
      {"x + y == x", "y == 0", kIntegers},
      {"x + y == x + z", "y == z", kIntegers},
      {"-x == -y", "y == x", kIntegers},

      {"x + c != d", "x != d - c", kIntegers},
      {"x - c != d", "x != d + c", kIntegers},
      {"c - x != d", "c - d != x", kIntegers},
      {"x - y != 0", "x != y", kIntegers},
      {"x + y != x", "y != 0", kIntegers},
      {"x + y != x + z", "y != z", kIntegers},
      {"-x != -y", "y != x", kIntegers},

      {"x + c < d", "x < d - c", kIndex},
      {"x - c < d", "x < d + c", kIndex},
      {"c - x < d", "c - d < x", kIndex},
      {"x - y < 0", "x < y", kIndex},
      {"x + y < x", "y < 0", kIndex},
      {"x + y < x + z", "y < z", kIndex},
      {"-x < -y", "y < x", kIndex},

      {"x + c <= d", "x <= d - c", kIndex},
      {"x - c <= d", "x <= d + c", kIndex},
      {"c - x <= d", "c - d <= x", kIndex},
      {"x - y <= 0", "x <= y", kIndex},
      {"x + y <= x", "y <= 0", kIndex},
      {"x + y <= x + z", "y <= z", kIndex},
      {"-x <= -y", "y <= x", kIndex},

      {"x + c > d", "x > d - c", kIndex},
      {"x + c >= d", "x >= d - c", kIndex},
      {"x - c > d", "x > d + c", kIndex},
      {"x - c >= d", "x >= d + c", kIndex},
      {"x + y > x", "y > 0", kIndex},
      {"x + y >= x", "y >= 0", kIndex},
      {"x * c < y * c", "x < y", kIndex, "c > 0"},
      {"x * c <= y * c", "x <= y", kIndex, "c > 0"},
      {"floordiv(x, c) < d", "x < c * d", kIndex, "c > 0"},
      {"floordiv(x, c) >= d", "x >= c * d", kIndex, "c > 0"},
      {"floordiv(x, c) <= d", "x < c * (d + 1)", kIndex, "c > 0"},
      {"floordiv(x, c) > d", "x >= c * (d + 1)", kIndex, "c > 0"},

      {"min(x, y) == x", "x <= y", kIntegers},
      {"max(x, y) == x", "x >= y", kIntegers},
      {"min(x, y) < x", "y < x", kIntegers},
      {"max(x, y) > x", "y > x", kIntegers},
      {"min(x, y) <= x", "true", kIntegers},
      {"max(x, y) >= x", "true", kIntegers},
      {"min(x, y) < z", "x < z", kIntegers, "y >= z"},
      {"min(x, y) <= z", "x <= z", kIntegers, "y > z"},
      {"min(x, y) > z", "x > z", kIntegers, "y > z"},
      {"min(x, y) >= z", "x >= z", kIntegers, "y >= z"},
      {"max(x, y) < z", "x < z", kIntegers, "y < z"},
      {"max(x, y) <= z", "x <= z", kIntegers, "y <= z"},
      {"max(x, y) > z", "x > z", kIntegers, "y <= z"},
      {"max(x, y) >= z", "x >= z", kIntegers, "y < z"},
  };
  return kRules;
}

}  // namespace weft::rules
