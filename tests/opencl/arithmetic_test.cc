// Arithmetic on devices that lack `f64`, round badly or flush subnormals,
// through the driver shim. The interpreter gives the right values.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <limits>
#include <numbers>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "gmock/gmock.h"
#include "tests/cli/command_fixture.h"
#include "tests/opencl/shim/on_shim.h"

namespace weft {
namespace {

using testing::AllOf;
using testing::ElementsAreArray;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

// Each kind of number is as likely: special, subnormal, short, small, or any.
template <class T>
T HardNumber(std::mt19937_64& random) {
  using Limits = std::numeric_limits<T>;
  constexpr std::array<T, 10> kSpecial = {0,
                                          1,
                                          0.5,
                                          std::numbers::pi_v<T>,
                                          Limits::denorm_min(),
                                          Limits::min(),
                                          Limits::max(),
                                          65520,
                                          Limits::infinity(),
                                          Limits::quiet_NaN()};
  const T sign = random() % 2 == 0 ? 1 : -1;
  const auto bits = static_cast<BitsOf<T>>(random());
  switch (random() % 5) {
    case 0:
      return sign * kSpecial[bits % kSpecial.size()];
    case 1:
      return sign * std::bit_cast<T>(bits >> (10 + (random() % 20)));
    case 2:
      return sign *
             std::ldexp(T(bits % 4096), -static_cast<int>(random() % 30));
    case 3:
      return sign * std::ldexp(T(bits) / T(~BitsOf<T>{0}), random() % 7);
    default:
      return sign * std::bit_cast<T>(bits);
  }
}

template <class T>
bool IsWithin(BitsOf<T> units, T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b);
  const auto [low, high] =
      std::minmax({std::bit_cast<BitsOf<T>>(a), std::bit_cast<BitsOf<T>>(b)});
  return high - low <= units;
}

class ArithmeticTest : public CommandTest {
 protected:
  // The formulas of `x` and `y` that are ever further than `units` from the
  // interpreter's values on such a device, each with an example.
  template <class T>
  std::vector<std::string> Misses(const std::string& settings,
                                  const std::string& flags,
                                  const std::vector<std::string>& formulas,
                                  int units = 0) {
    constexpr size_t kCount = 4096;
    const std::string type = absl::StrCat("f", 8 * sizeof(T));
    std::string stores;
    for (size_t k = 0; k < formulas.size(); ++k)
      absl::StrAppend(&stores, "out[", k, ", i] = ", type, "(", formulas[k],
                      ")\n");
    Write("t.weft", absl::StrFormat(R"(
kernel @f(pairs: %1$s[2, n], out: mut %1$s[%2$d, n]) {
  for i in 0..n parallel {
    let x = pairs[0, i]
    let y = pairs[1, i]
    %3$s
  }
}
func @main(pairs: %1$s[2, n]) -> %1$s[%2$d, n] { return @f(pairs, empty(%1$s[%2$d, n])) })",
                                    type, formulas.size(), stores));

    std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
    std::vector<T> in(2 * kCount);
    std::ranges::generate(in, [&] { return HardNumber<T>(random); });
    Write(
        "in.npy",
        Npy(absl::StrFormat(
                "'descr': '<f%d', 'fortran_order': False, 'shape': (2, %d)",
                sizeof(T), kCount),
            {reinterpret_cast<const char*>(in.data()), in.size() * sizeof(T)}));
    const auto results = [&](const std::string& start, const char* target) {
      Succeeds(absl::StrCat(start,
                            "weft run t.weft --input pairs=in.npy --no-cache ",
                            flags, " --output-dir out --target ", target));
      const std::string file = Read("out/" + List("out").at(0));
      std::vector<T> values(formulas.size() * kCount);
      const size_t bytes = values.size() * sizeof(T);
      std::memcpy(values.data(), &file.at(file.size() - bytes), bytes);
      return values;
    };
    const std::vector<T> expected = results("", "interp");
    const std::vector<T> actual = results(OnShim("gpu " + settings), "opencl");

    std::vector<std::string> misses;
    for (size_t k = 0; k < formulas.size(); ++k) {
      for (size_t i = 0, at = k * kCount; i < kCount; ++i, ++at) {
        if (IsWithin<T>(units, actual[at], expected[at])) continue;
        misses.push_back(absl::StrFormat("%s of %a and %a is %a, not %a",
                                         formulas[k], in[i], in[kCount + i],
                                         actual[at], expected[at]));
        break;
      }
    }
    return misses;
  }
};

const std::vector<std::string>& FragileFormulas() {
  static const auto* const formulas = new std::vector<std::string>{
      "x / y",     "sqrt(x)", "floor(x)", "ceil(x)", "min(x, y)",
      "max(x, y)", "x < y",   "x <= y",   "x > y",   "x >= y",
      "x == y",    "x != y",  "bool(x)"};
  return *formulas;
}

TEST_F(ArithmeticTest, IsExactWhereTheDeviceRoundsBadlyAndFlushes) {
  std::vector<std::string> formulas = FragileFormulas();
  formulas.insert(formulas.end(), {"f16(x)", "bf16(x)", "f16(x) / f16(y)",
                                   "i32(x / y)", "f64(x) * f64(y)"});
  EXPECT_THAT(Misses<float>("inexact flushes", "", formulas), IsEmpty());
}

TEST_F(ArithmeticTest, StrictFloatsKeepSubnormalsWhereTheDeviceFlushes) {
  const std::vector<std::string> formulas = {"x + y",
                                             "x - y",
                                             "x * y",
                                             "x / y",
                                             "x % y",
                                             "-x",
                                             "abs(x)",
                                             "round(x)",
                                             "floor(x)",
                                             "sqrt(x)",
                                             "x <= y",
                                             "max(x, y)",
                                             "bf16(x) * bf16(y)"};
  EXPECT_THAT(Misses<float>("flushes", "--strict-fp", formulas), IsEmpty());
}

// This shows that the shim does the harm that the routines undo.
TEST_F(ArithmeticTest, IsWrongWhereTheDeviceHidesThat) {
  std::vector<testing::Matcher<std::string>> misses;
  for (const std::string& formula : FragileFormulas())
    misses.push_back(StartsWith(formula + " of "));
  EXPECT_THAT(
      Misses<float>("inexact flushes unreported", "", FragileFormulas()),
      ElementsAreArray(misses));
}

TEST_F(ArithmeticTest, RoundsF64CorrectlyWhereTheDeviceHasNone) {
  std::vector<std::string> formulas = FragileFormulas();
  formulas.insert(
      formulas.end(),
      {"x + y", "x - y", "x * y", "x % y", "-x", "abs(x)", "round(x)",
       "x * 0.1", "f32(x)", "f16(x)", "bf16(x)", "i64(x)", "u64(x)", "i8(x)",
       "u32(x)", "bf16(i64(x))", "bf16(u32(x))"});
  EXPECT_THAT(Misses<double>("no_f64", "--strict-fp", formulas), IsEmpty());
}

// The last two are mostly close to a peak. OpenCL allows 4 units.
TEST_F(ArithmeticTest, SinesKeepTheirAccuracyNearTheirPeaks) {
  EXPECT_THAT(Misses<float>("", "",
                            {"sin(x)", "cos(x)", "cos(x / 512)",
                             "sin(1.57 + min(abs(x), 8) / 512)"},
                            /*units=*/4),
              IsEmpty());
}

// The C library's own results are up to two units off.
TEST_F(ArithmeticTest, HasTheFunctionsOfF64WhereTheDeviceHasNone) {
  std::vector<std::string> formulas = {"pow(x, y)"};
  for (const char* name :
       {"exp", "expm1", "log", "log1p", "sin", "cos", "tan", "asin", "acos",
        "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "erf"})
    formulas.push_back(absl::StrCat(name, "(x)"));
  EXPECT_THAT(Misses<double>("no_f64", "--strict-fp", formulas, /*units=*/2),
              IsEmpty());
}

TEST_F(ArithmeticTest, OpsAreExactOnSuchADevice) {
  EXPECT_EQ(Succeeds(absl::StrCat(
                OnShim("gpu no_f64 inexact flushes items=32"),
                "weft check --target opencl --no-cache ",
                std::filesystem::absolute("tests/opencl/exact.weft").string())),
            "1 passed, 0 failed, 0 skipped\n");
}

TEST_F(ArithmeticTest, ReadsNoVariableAsAHalf) {
  Write("t.weft", "func @f(x: f16[n]) -> f16[n] { return x * x + x }");
  EXPECT_THAT(Succeeds("weft compile t.weft --emit opencl --strict-fp"),
              AllOf(HasSubstr("to_f16("), Not(HasSubstr("half*)&"))));
}

}  // namespace
}  // namespace weft
