// Conditions. `&&` and `||` are lazy, so a rule may not make their right side
// run more often, and their operands are not swapped.

#include "transforms/simplify/rules/rule.h"

namespace weft::rules {

List<Rule> LogicRules() {
  static constexpr Rule kRules[] = {
      {"!!p", "p", kBool},
      {"p == true", "p", kBool},
      {"p != false", "p", kBool},
      {"p == false", "!p", kBool},
      {"p != true", "!p", kBool},
      {"p == p", "true", kBool},
      {"p != p", "false", kBool},
      {"true && p", "p", kBool},
      {"p && true", "p", kBool},
      {"false && p", "false", kBool},
      {"p && false", "false", kBool},
      {"false || p", "p", kBool},
      {"p || false", "p", kBool},
      {"true || p", "true", kBool},
      {"p || true", "true", kBool},
      {"p && p", "p", kBool},
      {"p || p", "p", kBool},
      {"p && !p", "false", kBool},
      {"!p && p", "false", kBool},
      {"p || !p", "true", kBool},
      {"!p || p", "true", kBool},
      {"p && (p || q)", "p", kBool},
      {"p || p && q", "p", kBool},
      {"p && q && p", "p && q", kBool},
      {"p && q && q", "p && q", kBool},
      {"p || q || p", "p || q", kBool},
      {"p || q || q", "p || q", kBool},
      {"p && (!p || q)", "p && q", kBool},
      {"p || !p && q", "p || q", kBool},
      {"p && q || p && r", "p && (q || r)", kBool},
      {"(p || q) && (p || r)", "p || q && r", kBool},
      {"!p && !q", "!(p || q)", kBool},
      {"!p || !q", "!(p && q)", kBool},

      {"x < y && y <= x", "false", kNumbers},
      {"x <= y && y < x", "false", kNumbers},
      {"x < y && y < x", "false", kNumbers},
      {"x == y && x != y", "false", kNumbers},
      {"x <= y && y <= x", "x == y", kNumbers},
      {"x <= y && x != y", "x < y", kNumbers},
      {"x < y || x == y", "x <= y", kNumbers},
      {"x == y || x < y", "x <= y", kNumbers},
      {"x == y || x != y", "true", kNumbers},
      // NaN is neither less nor greater.
      {"x < y || y <= x", "true", kIntegers},
      {"x <= y || y < x", "true", kIntegers},
      {"x < y || y < x", "x != y", kIntegers},

      {"x < c && x < d", "x < min(c, d)", kIntegers},
      {"x <= c && x <= d", "x <= min(c, d)", kIntegers},
      {"x > c && x > d", "x > max(c, d)", kIntegers},
      {"x >= c && x >= d", "x >= max(c, d)", kIntegers},
      {"x < c || x < d", "x < max(c, d)", kIntegers},
      {"x <= c || x <= d", "x <= max(c, d)", kIntegers},
      {"x > c || x > d", "x > min(c, d)", kIntegers},
      {"x >= c || x >= d", "x >= min(c, d)", kIntegers},
      {"x >= c && x < d", "false", kIntegers, "d <= c"},
      {"x == c && x == d", "false", kIntegers, "c != d"},
  };
  return kRules;
}

}  // namespace weft::rules
