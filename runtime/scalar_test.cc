#include "runtime/scalar.h"

#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <random>

#include "gtest/gtest.h"

namespace weft {
namespace {

using enum DType;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double FromBits(DType dtype, uint16_t bits) {
  return LoadScalar(dtype, &bits).f;
}

uint16_t ToBits(DType dtype, double value) {
  uint16_t bits = 0;
  StoreScalar(dtype, {.f = value}, &bits);
  return bits;
}

bool ParsesBack(DType dtype, double value) {
  const std::string text = FormatScalar(dtype, {.f = value});
  const double parsed = RoundToFloat(dtype, std::strtod(text.c_str(), nullptr));
  return std::isnan(value) ? std::isnan(parsed)
                           : std::bit_cast<uint64_t>(parsed) ==
                                 std::bit_cast<uint64_t>(value);
}

TEST(ScalarTest, DecodesF16) {
  EXPECT_EQ(FromBits(kF16, 0x0001), 0x1p-24);
  EXPECT_EQ(FromBits(kF16, 0x0400), 0x1p-14);
  EXPECT_EQ(FromBits(kF16, 0x3c00), 1);
  EXPECT_EQ(FromBits(kF16, 0x7bff), 65504);
  EXPECT_EQ(FromBits(kF16, 0xfc00), -kInfinity);
  EXPECT_TRUE(std::isnan(FromBits(kF16, 0x7c01)));
}

TEST(ScalarTest, Bf16IsTheTopHalfOfF32) {
  for (uint32_t bits = 0; bits <= 0xffff; ++bits) {
    const float expected = std::bit_cast<float>(bits << 16);
    const double actual = FromBits(kBF16, bits);
    ASSERT_TRUE(std::isnan(expected) ? std::isnan(actual) : actual == expected)
        << bits;
  }
}

TEST(ScalarTest, Rounds16BitFloatsOnceAndToEvenAroundEveryValue) {
  for (const DType dtype : {kF16, kBF16}) {
    for (uint16_t bits = 0; FromBits(dtype, bits + 1) < kInfinity; ++bits) {
      const double value = FromBits(dtype, bits);
      const double tie = (value + FromBits(dtype, bits + 1)) / 2;
      ASSERT_EQ(ToBits(dtype, value), bits);
      ASSERT_EQ(ToBits(dtype, -value), bits | 0x8000);
      ASSERT_EQ(ToBits(dtype, std::nextafter(tie, 0)), bits);
      ASSERT_EQ(ToBits(dtype, tie), bits + bits % 2);
      ASSERT_EQ(ToBits(dtype, std::nextafter(tie, kInfinity)), bits + 1);
    }
  }
}

TEST(ScalarTest, RoundingOverflowsAndUnderflows) {
  EXPECT_EQ(RoundToFloat(kF16, 65519.99), 65504);
  EXPECT_EQ(RoundToFloat(kF16, 65520), kInfinity);
  for (const DType dtype : {kF16, kBF16, kF32}) {
    EXPECT_EQ(RoundToFloat(dtype, -1e300), -kInfinity);
    EXPECT_EQ(RoundToFloat(dtype, 1e-310), 0);
    EXPECT_TRUE(std::signbit(RoundToFloat(dtype, -1e-310)));
    EXPECT_TRUE(std::isnan(RoundToFloat(dtype, std::nan(""))));
  }
}

TEST(ScalarTest, WrapsIntegers) {
  EXPECT_EQ(WrapToInteger(kI8, 128), -128);
  EXPECT_EQ(WrapToInteger(kU8, -1), 255);
  EXPECT_EQ(WrapToInteger(kU32, -1), 0xffffffff);
  EXPECT_EQ(WrapToInteger(kU64, -1), -1);
  EXPECT_EQ(WrapToInteger(kBool, 3), 1);
}

TEST(ScalarTest, StoringAnIntegerWrapsItAndTouchesNothingElse) {
  for (const DType dtype :
       {kI8, kI16, kI32, kI64, kU8, kU16, kU32, kU64, kIndex}) {
    for (const int64_t value : {INT64_MIN, int64_t{-1}, int64_t{0x180818283}}) {
      char memory[10] = {};
      StoreScalar(dtype, {.i = value}, memory + 1);
      EXPECT_EQ(LoadScalar(dtype, memory + 1).i, WrapToInteger(dtype, value));
      EXPECT_EQ(memory[1 + ByteWidth(dtype)], 0);
    }
  }
}

TEST(ScalarTest, ReadsU64AsUnsigned) {
  EXPECT_EQ(ScalarToDouble(kU64, {.i = -1}), 0x1p64);
  EXPECT_EQ(ScalarToDouble(kI64, {.i = -1}), -1);
  EXPECT_EQ(FormatScalar(kU64, {.i = -1}), "18446744073709551615");
}

TEST(ScalarTest, FormatsBriefly) {
  EXPECT_EQ(FormatScalar(kBool, {.i = 1}), "true");
  EXPECT_EQ(FormatScalar(kI8, {.i = -5}), "-5");
  EXPECT_EQ(FormatScalar(kF32, {.f = 0.1f}), "0.1");
  EXPECT_EQ(FormatScalar(kF64, {.f = 0.1f}), "0.10000000149011612");
  EXPECT_EQ(FormatScalar(kF16, {.f = RoundToFloat(kF16, 3.14159)}), "3.14");
  EXPECT_EQ(FormatScalar(kF32, {.f = 100000}), "100000.0");
  EXPECT_EQ(FormatScalar(kF32, {.f = 1e30f}), "1e+30");
  EXPECT_EQ(FormatScalar(kF32, {.f = -0.0}), "-0.0");
  EXPECT_EQ(FormatScalar(kF32, {.f = -kInfinity}), "-inf");
  EXPECT_EQ(FormatScalar(kF32, {.f = -std::nan("")}), "nan");
}

TEST(ScalarTest, FormattedFloatsParseBackExactly) {
  std::mt19937_64 random(1);
  for (uint32_t bits = 0; bits <= 0xffff; ++bits) {
    ASSERT_TRUE(ParsesBack(kF16, FromBits(kF16, bits))) << bits;
    ASSERT_TRUE(ParsesBack(kBF16, FromBits(kBF16, bits))) << bits;
    const uint64_t noise = random();
    ASSERT_TRUE(ParsesBack(kF32, LoadScalar(kF32, &noise).f)) << noise;
    ASSERT_TRUE(ParsesBack(kF64, LoadScalar(kF64, &noise).f)) << noise;
  }
}

}  // namespace
}  // namespace weft
