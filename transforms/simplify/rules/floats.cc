// Floats. Little holds of them: `x + 0.0` changes a negative zero, and
// `x * 0.0` may be NaN.

#include "transforms/simplify/rules/rule.h"

namespace weft::rules {

List<Rule> FloatRules() {
  static constexpr Rule kRules[] = {
      {"x + -0.0", "x", kFloats},
      {"x - 0.0", "x", kFloats},
      {"x * 1.0", "x", kFloats},
      {"x / 1.0", "x", kFloats},
      {"x * -1.0", "-x", kFloats},
      {"x / -1.0", "-x", kFloats},
      {"x + nan", "nan", kFloats},
      {"x * nan", "nan", kFloats},
      {"-(-x)", "x", kFloats},
      {"x + -y", "x - y", kFloats},
      {"x - -y", "x + y", kFloats},
      {"-x * -y", "x * y", kFloats, "true", Evidence::kTests},
      {"abs(-x)", "abs(x)", kFloats},
      {"abs(abs(x))", "abs(x)", kFloats},
      {"min(x, inf)", "x", kFloats},
      {"max(x, -inf)", "x", kFloats},
      {"-x < -y", "y < x", kFloats},
      {"-x <= -y", "y <= x", kFloats},
      {"-x == -y", "x == y", kFloats},
      {"abs(x) < 0.0", "false", kFloats},
      {"floor(floor(x))", "floor(x)", kFloats, "true", Evidence::kTests},
      {"ceil(ceil(x))", "ceil(x)", kFloats, "true", Evidence::kTests},
      {"round(round(x))", "round(x)", kFloats, "true", Evidence::kTests},
  };
  return kRules;
}

}  // namespace weft::rules
