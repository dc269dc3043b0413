// `select`, which evaluates both of its arms.

#include "transforms/simplify/rules/rule.h"

namespace weft::rules {

List<Rule> SelectRules() {
  static constexpr Rule kRules[] = {
      {"select(true, x, y)", "x", kAll},
      {"select(false, x, y)", "y", kAll},
      {"select(p, x, x)", "x", kAll},
      {"select(!p, x, y)", "select(p, y, x)", kAll},
      {"select(p, select(p, x, y), z)", "select(p, x, z)", kAll},
      {"select(p, x, select(p, y, z))", "select(p, x, z)", kAll},
      {"select(p, select(q, x, y), y)", "select(p && q, x, y)", kAll},
      {"select(p, x, select(q, x, y))", "select(p || q, x, y)", kAll},
      {"select(p, q, false)", "p && q", kBool},
      {"select(p, true, q)", "p || q", kBool},
      {"select(p, false, true)", "!p", kBool},

      // Floats differ at NaN, and between the two zeros.
      {"select(x == y, x, y)", "y", kIntegers},
      {"select(x != y, x, y)", "x", kIntegers},
      {"select(x < y, x, y)", "min(x, y)", kIntegers},
      {"select(x <= y, x, y)", "min(x, y)", kIntegers},
      {"select(x < y, y, x)", "max(x, y)", kIntegers},
      {"select(x <= y, y, x)", "max(x, y)", kIntegers},
      {"select(x < 0, -x, x)", "abs(x)", kSigned},
      {"select(p, x + y, x + z)", "x + select(p, y, z)", kIntegers},
      {"select(p, c, d) == c", "p", kIntegers, "c != d"},
      {"select(p, c, d) == d", "!p", kIntegers, "c != d"},
  };
  return kRules;
}

}  // namespace weft::rules
