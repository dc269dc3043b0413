// Checks every rule, for every type that it claims.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ir/arithmetic.h"
#include "ir/text/printer.h"
#include "ir/walk.h"
#include "runtime/system/file.h"
#include "transforms/rewrite/fold.h"
#include "transforms/simplify/apply_rules.h"
#include "transforms/simplify/rules/prover.h"
#include "transforms/simplify/rules/rule.h"
#include "transforms/simplify/weight.h"

namespace weft {
namespace {

using Values = std::array<Scalar, kWildcards.size()>;

void ForEachType(const Rule& rule,
                 const std::function<void(const ParsedRule&, DType)>& check) {
  for (int i = 0; i < kNumDTypes; ++i) {
    const auto dtype = static_cast<DType>(i);
    for (const ParsedRule& parsed : ParseRules({&rule, 1}, dtype)) {
      SCOPED_TRACE(
          absl::StrCat(rule.from, " => ", rule.to, " for ", DTypeName(dtype)));
      check(parsed, dtype);
    }
  }
}

// As the interpreter would. Nothing if `index` overflows.
std::optional<Scalar> ValueOf(const Expr& expr, const Values& values) {
  if (expr.Is<Var>()) return values[WildcardIndex(expr.As<Var>())];
  if (expr.children().empty()) return AsConstant(expr);
  std::array<Scalar, 3> operands = {};
  for (size_t i = 0; i < expr.children().size(); ++i) {
    const std::optional<Scalar> operand =
        ValueOf(expr.children()[i].As<Expr>(), values);
    if (!operand) return std::nullopt;
    operands[i] = *operand;
  }
  return ApplyOperator(expr, operands);
}

// All the values of a small type, and the boundaries of a larger one.
std::vector<Scalar> Samples(DType dtype, bool all_if_small) {
  std::vector<Scalar> samples;
  if (IsFloat(dtype)) {
    for (const double value :
         {0.0, 0x1p-1074, 0x1p-149, 0x1p-133, 0x1p-24, 0.1, 0.5, 1.0, 1.5, 2.5,
          65504.0, 0x1p23 + 1, 3e38, 1e308, HUGE_VAL, std::nan("")}) {
      samples.push_back({.f = RoundToFloat(dtype, value)});
      samples.push_back({.f = RoundToFloat(dtype, -value)});
    }
    return samples;
  }
  std::set<int64_t> values;
  const int near = all_if_small ? (BitWidth(dtype) == 8 ? 128 : 12) : 3;
  for (int i = -near; i <= near; ++i) values.insert(WrapToInteger(dtype, i));
  for (const int bit : {BitWidth(dtype) / 2, BitWidth(dtype) - 1}) {
    for (const int offset : {-1, 0, 1}) {
      values.insert(WrapToInteger(
          dtype, static_cast<int64_t>((uint64_t{1} << bit) + offset)));
    }
  }
  for (const int64_t value : values) samples.push_back({.i = value});
  return samples;
}

bool ConstantsOverflow(const Expr& expr, const Values& values) {
  return Any(expr, [&](const Expr& part) {
    return FoldsToConstant(part) && !ValueOf(part, values);
  });
}

bool HoldsAt(const ParsedRule& rule, const Values& values) {
  const std::optional<Scalar> applies = ValueOf(rule.when, values);
  if (!applies || applies->i == 0) return true;
  const std::optional<Scalar> before = ValueOf(rule.from, values);
  if (!before) return true;
  const std::optional<Scalar> after = ValueOf(rule.to, values);
  if (!after) return ConstantsOverflow(rule.to, values);
  return std::bit_cast<int64_t>(*before) == std::bit_cast<int64_t>(*after) ||
         (IsFloat(rule.from.dtype()) && std::isnan(before->f) &&
          std::isnan(after->f));
}

bool HoldsOnSamples(const ParsedRule& rule, bool all_if_small) {
  std::vector<Var> wildcards;
  Walk<Sharing::kDag>(rule.from,
                      [&](const Var& var) { wildcards.push_back(var); });
  std::vector<std::vector<Scalar>> samples;
  for (const Var& var : wildcards) {
    samples.push_back(Samples(var.dtype(), all_if_small));
  }
  Values values = {};
  const std::function<bool(size_t)> holds = [&](size_t next) {
    if (next == wildcards.size()) return HoldsAt(rule, values);
    return std::ranges::all_of(samples[next], [&](Scalar value) {
      values[WildcardIndex(wildcards[next])] = value;
      return holds(next + 1);
    });
  };
  return holds(0);
}

Verdict Prove(const ParsedRule& rule) {
  return ProveReplacement(rule.when, rule.from, rule.to);
}

class RuleTest : public testing::TestWithParam<size_t> {
 protected:
  static const Rule& Subject() { return AllRules()[GetParam()]; }
};

TEST_P(RuleTest, Holds) {
  const bool is_proved = Subject().evidence == Evidence::kProof;
  ForEachType(Subject(), [&](const ParsedRule& rule, DType /*dtype*/) {
    EXPECT_TRUE(HoldsOnSamples(rule, /*all_if_small=*/!is_proved));
    if (!is_proved) return;
    const Verdict verdict = Prove(rule);
    EXPECT_TRUE(verdict == Verdict::kProved)
        << (verdict == Verdict::kRefuted ? "refuted" : "undecided");
  });
}

// At its least: a wildcard may stand for a constant.
int LeastWeight(const Expr& side, bool folds) {
  if (side.children().empty() || (folds && FoldsToConstant(side))) return 1;
  int weight = OwnWeight(side);
  for (const Node& child : side.children()) {
    weight += LeastWeight(child.As<Expr>(), folds);
  }
  return weight;
}

TEST_P(RuleTest, LowersTheWeight) {
  ForEachType(Subject(), [](const ParsedRule& rule, DType /*dtype*/) {
    EXPECT_LT(LeastWeight(rule.to, true), LeastWeight(rule.from, false));
    Values surplus = {};
    Walk(rule.from, [&](const Var& var) {
      surplus[WildcardIndex(var)].i += IsConstantWildcard(var) ? 99 : 1;
    });
    Walk(rule.when, [&](const Var& var) {
      EXPECT_GT(surplus[WildcardIndex(var)].i, 0) << var.name();
    });
    Walk(rule.to, [&](const Var& var) {
      EXPECT_GE(--surplus[WildcardIndex(var)].i, 0) << var.name();
    });
  });
}

INSTANTIATE_TEST_SUITE_P(All, RuleTest,
                         testing::Range(size_t{0}, AllRules().size()));

TEST(ProverTest, ProvesTheSwapsThatTheMatcherMakes) {
  for (const std::string_view form :
       {"x + y", "x * y", "min(x, y)", "max(x, y)", "x == y", "x != y", "x < y",
        "x <= y", "x > y", "x >= y"}) {
    // Z3 multiplies out the circuits of wider floats, and does not finish.
    const DTypeSet types =
        form == "x + y" || form == "x * y" ? rules::kIntegers : rules::kNumbers;
    ForEachType(
        {form, form, types}, [](const ParsedRule& rule, DType /*dtype*/) {
          for (const Expr& swapped : Spellings(rule.from)) {
            EXPECT_TRUE(ProveReplacement(rule.when, rule.from, swapped) ==
                        Verdict::kProved);
          }
        });
  }
}

TEST(ProverTest, RefutesWrongRules) {
  constexpr DTypeSet kI8 = {DType::kI8};
  constexpr DTypeSet kF32 = {DType::kF32};
  for (const Rule& wrong : std::vector<Rule>{
           {"x / x", "1", rules::kIntegers},
           {"x + 1 > x", "true", rules::kSized},
           {"x * 2 / 2", "x", kI8},
           {"x / 2", "floordiv(x, 2)", rules::kSigned},
           {"(2 * x + y) % 2", "y % 2", rules::kIndex},
           {"floormod(4 * x + y, 8)", "floormod(x, 2) * 4 + y", rules::kIndex},
           {"min(x * -2, y * -2)", "min(x, y) * -2", rules::kIndex},
           {"abs(x) >= 0", "true", rules::kSizedSigned},
           {"x + 0.0", "x", rules::kFloats},
           {"x - x", "0.0", kF32},
           {"!(x < y)", "x >= y", rules::kFloats},
           {"select(x < y, x, y)", "min(x, y)", kF32},
           // These have the right value, but may fail where the source does
           // not.
           {"(x - y) + z", "(x + z) - y", rules::kIndex},
           {"p && q", "q && p", rules::kBool},
       }) {
    ForEachType(wrong, [](const ParsedRule& rule, DType dtype) {
      EXPECT_TRUE(Prove(rule) == Verdict::kRefuted);
      EXPECT_TRUE(dtype == DType::kBool || !HoldsOnSamples(rule, false));
    });
  }
}

TEST(ProverTest, ComputesAsTheInterpreterDoes) {
  for (const DType dtype :
       {DType::kI8, DType::kU8, DType::kIndex, DType::kF16}) {
    const ScalarType type(dtype);
    const std::vector<double> numbers = {-128, -7, -1, -0.0,
                                         0,    2,  7,  std::nan("")};
    for (int i = 0; i < static_cast<int>(BinaryOp::kPow); ++i) {
      const auto op = static_cast<BinaryOp>(i);
      if (IsFloat(dtype) && op > BinaryOp::kDiv && op < BinaryOp::kMin) {
        continue;
      }
      for (const double a : numbers) {
        for (const double b : numbers) {
          const Binary binary(op, Number(type, a), Number(type, b));
          EXPECT_TRUE(ProveReplacement(Bool(true), binary, Fold(binary)) ==
                      Verdict::kProved)
              << Print(binary);
        }
      }
    }
  }
}

TEST(RulesTest, TheManualCountsThem) {
  const std::string manual = *ReadFile("docs/simplifier.md");
  const size_t proved =
      std::ranges::count(AllRules(), Evidence::kProof, &Rule::evidence);
  EXPECT_THAT(manual, testing::HasSubstr(absl::StrCat(
                          "Of ", AllRules().size(), " rules, ", proved,
                          " are proved and ", AllRules().size() - proved,
                          " are only tested")));
  for (const Rule& rule : AllRules()) {
    if (rule.evidence == Evidence::kProof) continue;
    EXPECT_THAT(manual, testing::HasSubstr(absl::StrCat(
                            "| `", rule.from, "` | `", rule.to, "` |")));
  }
}

}  // namespace

}  // namespace weft
