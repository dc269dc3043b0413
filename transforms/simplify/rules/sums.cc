// Sums and differences of integers.

#include "transforms/simplify/rules/rule.h"

namespace weft::rules {

List<Rule> SumRules() {
  static constexpr Rule kRules[] = {
      {"x + 0", "x", kIntegers},
      {"x - 0", "x", kIntegers},
      {"0 - x", "-x", kIntegers},
      {"x - x", "0", kIntegers},
      {"-(-x)", "x", kIntegers},
      {"x + -y", "x - y", kIntegers},
      {"x - -y", "x + y", kIntegers},
      {"-(x - y)", "y - x", kIntegers},
      {"-(x + c)", "-c - x", kIntegers},
      {"-x - c", "-c - x", kIntegers},

      {"(x + c) + d", "x + (c + d)", kIntegers},
      {"(x + c) - d", "x + (c - d)", kIntegers},
      {"(x - c) + d", "x + (d - c)", kIntegers},
      {"(x - c) - d", "x - (c + d)", kIntegers},
      {"(c - x) + d", "(c + d) - x", kIntegers},
      {"(c - x) - d", "(c - d) - x", kIntegers},
      {"d - (x + c)", "(d - c) - x", kIntegers},
      {"d - (x - c)", "(d + c) - x", kIntegers},
      {"d - (c - x)", "x + (d - c)", kIntegers},

      {"(x + y) - x", "y", kIntegers},
      {"(x - y) + y", "x", kIntegers},
      {"(x - y) - x", "-y", kIntegers},
      {"x - (x + y)", "-y", kIntegers},
      {"x - (x - y)", "y", kIntegers},
      {"(x + y) - (x + z)", "y - z", kIntegers},
      {"(x + y) - (x - z)", "y + z", kIntegers},
      {"(x - y) + (y + z)", "x + z", kIntegers},
      {"(x - y) + (y - z)", "x - z", kIntegers},
      {"(x - y) - (x - z)", "z - y", kIntegers},
      {"(x - z) - (y - z)", "x - y", kIntegers},
  };
  return kRules;
}

}  // namespace weft::rules
