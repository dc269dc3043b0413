// Minima and maxima of integers.

#include "transforms/simplify/rules/rule.h"

namespace weft::rules {

List<Rule> ExtremeRules() {
  static constexpr Rule kRules[] = {
      {"min(x, x)", "x", kAll},
      {"min(min(x, y), x)", "min(x, y)", kIntegers},
      {"min(max(x, y), x)", "x", kIntegers},
      {"min(min(x, c), d)", "min(x, min(c, d))", kIntegers},
      {"min(max(x, c), d)", "d", kIntegers, "d <= c"},
      {"min(min(x, y), max(x, z))", "min(x, y)", kIntegers},
      {"min(min(x, y), min(x, z))", "min(min(x, y), z)", kIntegers},
      {"min(max(x, y), max(x, z))", "max(x, min(y, z))", kIntegers},
      {"min(x + y, x + z)", "x + min(y, z)", kIndex},
      {"min(y - x, z - x)", "min(y, z) - x", kIndex},
      {"min(x - y, x - z)", "x - max(y, z)", kIndex},
      {"min(x + c, d) - c", "min(x, d - c)", kIndex},
      {"min(x - c, d) + c", "min(x, d + c)", kIndex},
      {"min(x * c, y * c)", "min(x, y) * c", kIndex, "c > 0"},
      {"min(floordiv(x, c), floordiv(y, c))", "floordiv(min(x, y), c)", kIndex,
       "c > 0"},
      {"min(x, y)", "x", kIntegers, "x <= y"},
      {"min(min(x, y), z)", "min(x, z)", kIntegers, "z <= y"},
      {"min(max(x, y), z)", "z", kIntegers, "z <= y"},

      {"max(x, x)", "x", kAll},
      {"max(max(x, y), x)", "max(x, y)", kIntegers},
      {"max(min(x, y), x)", "x", kIntegers},
      {"max(max(x, c), d)", "max(x, max(c, d))", kIntegers},
      {"max(min(x, c), d)", "d", kIntegers, "d >= c"},
      {"max(max(x, y), min(x, z))", "max(x, y)", kIntegers},
      {"max(max(x, y), max(x, z))", "max(max(x, y), z)", kIntegers},
      {"max(min(x, y), min(x, z))", "min(x, max(y, z))", kIntegers},
      {"max(x + y, x + z)", "x + max(y, z)", kIndex},
      {"max(y - x, z - x)", "max(y, z) - x", kIndex},
      {"max(x - y, x - z)", "x - min(y, z)", kIndex},
      {"max(x + c, d) - c", "max(x, d - c)", kIndex},
      {"max(x - c, d) + c", "max(x, d + c)", kIndex},
      {"max(x * c, y * c)", "max(x, y) * c", kIndex, "c > 0"},
      {"max(floordiv(x, c), floordiv(y, c))", "floordiv(max(x, y), c)", kIndex,
       "c > 0"},
      {"max(x, y)", "x", kIntegers, "x >= y"},
      {"max(max(x, y), z)", "max(x, z)", kIntegers, "z >= y"},
      {"max(min(x, y), z)", "z", kIntegers, "z >= y"},

      {"min(x, y) + max(x, y)", "x + y", kIntegers},
  };
  return kRules;
}

}  // namespace weft::rules
