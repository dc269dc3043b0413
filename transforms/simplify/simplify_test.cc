#include "transforms/simplify/simplify.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "ir/arithmetic.h"
#include "ir/test_support.h"
#include "ir/text/printer.h"
#include "runtime/numbers/arithmetic.h"
#include "transforms/simplify/casts.h"

namespace weft {
namespace {

// `x` and `y` are any `index`, `n` is a shape, `i` is in 0..100, and `j` in
// 0..4.
std::string Simplified(std::string_view text) {
  const Function function = ParseFunction(
      absl::StrCat("kernel @f(a: i32[n], b: i32[m], x: index, y: index, s: i8, "
                   "t: i8, f: f32, p: bool) {"
                   "for i in 0..100 { for j in 0..4 { for k in 0..m {\n",
                   text, "\n}}}}"));
  Facts facts(IndexData::kIsExact);
  facts.LearnParameters(function);
  Stmt body = function.body();
  for (; body.Is<For>(); body = body.As<For>().body()) {
    facts.LearnRange(body.As<For>().var(), Index(0), body.As<For>().end());
  }
  return Print(SimplifyExpr(body.As<Evaluate>().value(), facts));
}

void ExpectResults(
    std::initializer_list<std::pair<std::string_view, std::string_view>>
        cases) {
  for (const auto& [source, result] : cases) {
    EXPECT_EQ(Simplified(source), result.empty() ? source : result) << source;
  }
}

TEST(SimplifyTest, SplitAndFusedIndicesCollapse) {
  ExpectResults({
      {"floordiv(x, 4) * 4 + floormod(x, 4)", "x"},
      {"floordiv(i * 4 + j, 4)", "i"},
      {"floormod(i * 4 + j, 4)", "j"},
      {"floordiv(i * 4 + j, 12)", "floordiv(i, 3)"},
      {"floordiv(i * 4 + j, 12) * 12 + floormod(i * 4 + j, 12)", "i * 4 + j"},
      {"floordiv(i, 12) * 12 + floormod(floordiv(i, 4), 3) * 4 + floormod(i, "
       "4)",
       "i"},
      {"floormod(floordiv(i, 4), 3) * 4 + floormod(i, 4)", "floormod(i, 12)"},
      {"floordiv(floordiv(i, 4), 3)", "floordiv(i, 12)"},
      {"floormod(floormod(i, 12), 4)", "floormod(i, 4)"},
      {"i + j - floordiv(i, 4) * 4", "j + floormod(i, 4)"},
      {"floordiv(i * m + k, m)", "i"},
      {"floordiv(k, 4) * 4 * n + floormod(k, 4) * n", "k * n"},
      {"(i * 4 + j) / 4 + (i * 4 + j) % 4", "i + j"},
  });
}

TEST(SimplifyTest, EqualSubscriptsGetOneForm) {
  for (const std::string_view form :
       {"j + 4 * i + 1", "1 + (i * 2 * 2 + j)", "(i + 1) * 4 + j - 3"}) {
    EXPECT_EQ(Simplified(form), "i * 4 + j + 1");
  }
}

TEST(SimplifyTest, ComparisonsAreDecidedOrShortened) {
  ExpectResults({
      {"i * 4 + j < 400", "true"},
      {"i * 4 + j >= 400", "false"},
      {"i * 4 + j < 40", "i < 10"},
      {"2 * x == 2 * y + 1", "false"},
      {"k + i < m + i", "true"},
      {"!(x < y)", "x >= y"},
      {"x < y && y < x", "false"},
      {"x < 3 || x > 1", "true"},
      {"min(8, n - i * 8) + i * 8", "min(i * 8 + 8, n)"},
      {"select(x < 0, max(x, 0), 1)", "select(x < 0, 0, 1)"},
  });
}

TEST(SimplifyTest, LeavesWhatOnlyLooksSimple) {
  ExpectResults({
      {"x / 4", ""},
      {"x / x", ""},
      {"s + 1 > s", ""},
      {"f + 0.0", ""},
      {"f - f", ""},
      {"!(f < 1.0)", ""},
      {"i8(i32(f))", ""},
      {"a[x] * 0", ""},
      // The reordered sum could overflow.
      {"x - 1 + (y + 2)", ""},
      // The arm is evaluated even when it is not picked.
      {"select(x < n && x >= 0, a[max(x, 0)], 0)", ""},
  });
}

TEST(SimplifyTest, SizedSumsWrap) {
  ExpectResults(
      {{"s + 100 + t + 100 - t", "s - 56"}, {"s * 16 * t * 16 + t", "t"}});
}

TEST(SimplifyTest, RampsAndBroadcastsMoveOutwards) {
  ExpectResults({
      {"(ramp(i, 1, 4) + j) * 2", "ramp((i + j) * 2, 2, 4)"},
      {"broadcast(f, 4) * broadcast(f, 4)", "broadcast(f * f, 4)"},
      {"floordiv(ramp(i * 4, 1, 4), 4)", "broadcast(i, 4)"},
      {"floormod(ramp(i * 4, 1, 4), 4)", "ramp(0, 1, 4)"},
      {"floordiv(ramp(i, 1, 4), broadcast(4, 4))", ""},
  });
}

TEST(CastsTest, ACastIsSkippedOnlyIfNoValueShowsIt) {
  std::vector<double> numbers = {
      0.5, 0.1, 1 + 0x1p-8 + 0x1p-30, 1e-30, 1e30, 1e300, HUGE_VAL, NAN, 0};
  std::vector<int64_t> integers;
  for (int bit = 0; bit < 64; ++bit) {
    for (const int offset : {-1, 0, 1}) {
      integers.push_back(static_cast<int64_t>((uint64_t{1} << bit) + offset));
      numbers.push_back(std::ldexp(1, bit) + offset);
    }
  }
  int skipped = 0;
  for (int triple = 0; triple < kNumDTypes * kNumDTypes * kNumDTypes;
       ++triple) {
    const auto from = static_cast<DType>(triple % kNumDTypes);
    const auto middle = static_cast<DType>(triple / kNumDTypes % kNumDTypes);
    const auto to = static_cast<DType>(triple / kNumDTypes / kNumDTypes);
    if (!CanSkipCast(from, middle, to)) continue;
    ++skipped;
    const auto check = [&](Scalar value) {
      ASSERT_EQ(FormatScalar(
                    to, ApplyCast(middle, to, ApplyCast(from, middle, value))),
                FormatScalar(to, ApplyCast(from, to, value)))
          << DTypeName(from) << " " << DTypeName(middle) << " "
          << DTypeName(to);
    };
    for (const double number : numbers) {
      for (const int sign : {1, -1}) {
        check(ApplyCast(DType::kF64, from, {.f = sign * number}));
      }
    }
    for (const int64_t integer : integers) {
      for (const int64_t bits : {integer, ~integer}) {
        check(ApplyCast(DType::kI64, from, {.i = bits}));
      }
    }
  }
  EXPECT_GT(skipped, 1000);
}

TEST(SimplifyTest, ADeepChainNeedsLittleStack) {
  OnSmallStack([] {
    const Var x("x", ScalarType(DType::kI32));
    Expr chain = x;
    for (int i = 0; i < 100'000; ++i) {
      chain =
          Mul(Add(std::move(chain), Number(x.type(), 1)), Number(x.type(), 1));
    }
    Facts facts;
    EXPECT_EQ(Print(SimplifyExpr(std::move(chain), facts)), "x + 100000");
  });
}

}  // namespace

}  // namespace weft
