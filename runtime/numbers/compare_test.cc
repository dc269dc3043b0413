#include "runtime/numbers/compare.h"

#include <limits>

#include "gtest/gtest.h"

namespace weft {
namespace {

using enum DType;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

Tensor Filled(DType dtype, const std::vector<int64_t>& shape, Scalar value) {
  Tensor tensor = *Tensor::Allocate(dtype, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.Set(i, value);
  return tensor;
}

bool Match(double actual, double expected, Tolerance tolerance) {
  return CompareTensors(Filled(kF64, {}, {.f = actual}),
                        Filled(kF64, {}, {.f = expected}), tolerance)
      .ok();
}

TEST(CompareTest, ToleranceIsRelativeToTheExpectedValue) {
  EXPECT_TRUE(Match(1, 2, {.rtol = 0.5}));
  EXPECT_FALSE(Match(2, 1, {.rtol = 0.5}));
  EXPECT_TRUE(Match(2, 1, {.rtol = 0.5, .atol = 0.5}));
  EXPECT_TRUE(Match(-0.0, 0.0, {}));
}

TEST(CompareTest, NoToleranceCoversNanOrInfinity) {
  constexpr Tolerance kLoose = {.rtol = 1, .atol = 1e308};
  EXPECT_TRUE(Match(kNan, kNan, {}));
  EXPECT_TRUE(Match(kInfinity, kInfinity, {}));
  EXPECT_FALSE(Match(kNan, 1, kLoose));
  EXPECT_FALSE(Match(1, kNan, kLoose));
  EXPECT_FALSE(Match(1, kInfinity, kLoose));
  EXPECT_FALSE(Match(-kInfinity, kInfinity, kLoose));
}

TEST(CompareTest, IntegersAreExact) {
  EXPECT_EQ(CompareTensors(Filled(kI64, {}, {.i = (int64_t{1} << 53) + 1}),
                           Filled(kI64, {}, {.i = int64_t{1} << 53}),
                           {.rtol = 1, .atol = 1})
                .message(),
            "the value is 9007199254740993, expected 9007199254740992");
}

TEST(CompareTest, NamesBothTypes) {
  const Tensor expected = Filled(kI32, {2}, {});
  EXPECT_EQ(CompareTensors(Filled(kU32, {2}, {}), expected, {}).message(),
            "the type is u32[2], expected i32[2]");
  EXPECT_EQ(CompareTensors(Filled(kI32, {1, 2}, {}), expected, {}).message(),
            "the type is i32[1, 2], expected i32[2]");
}

TEST(CompareTest, NamesTheFirstDifference) {
  Tensor actual = Filled(kF32, {2, 3}, {.f = 1});
  actual.Set(3, {.f = 1.5});
  actual.Set(5, {.f = 7});
  EXPECT_EQ(
      CompareTensors(actual, Filled(kF32, {2, 3}, {.f = 1}), {}).message(),
      "element [1, 0] is 1.5, expected 1.0 (2 of 6 elements differ)");
}

}  // namespace
}  // namespace weft
