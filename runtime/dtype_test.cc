#include "runtime/dtype.h"

#include <string>

#include "gtest/gtest.h"

namespace weft {
namespace {

TEST(DTypeTest, NamesParseBack) {
  for (int i = 0; i < kNumDTypes; ++i) {
    const auto dtype = static_cast<DType>(i);
    EXPECT_EQ(ParseDType(DTypeName(dtype)), dtype);
  }
  EXPECT_FALSE(ParseDType("f8"));
  EXPECT_FALSE(ParseDType(""));
}

TEST(DTypeTest, SizedTypesAreWhatTheirNamesSay) {
  for (int i = 0; i < kNumDTypes; ++i) {
    const auto dtype = static_cast<DType>(i);
    if (dtype == DType::kBool || dtype == DType::kIndex) continue;
    const std::string_view name = DTypeName(dtype);
    EXPECT_TRUE(name.ends_with(std::to_string(BitWidth(dtype)))) << name;
    EXPECT_EQ(IsSigned(dtype), name.starts_with('i')) << name;
    EXPECT_EQ(IsUnsigned(dtype), name.starts_with('u')) << name;
    EXPECT_EQ(IsFloat(dtype), name.find('f') != name.npos) << name;
    EXPECT_NE(IsFloat(dtype), IsInteger(dtype)) << name;
  }
}

TEST(DTypeTest, BoolIsNoIntegerButIndexIs) {
  EXPECT_FALSE(IsInteger(DType::kBool));
  EXPECT_EQ(BitWidth(DType::kBool), 1);
  EXPECT_EQ(ByteWidth(DType::kBool), 1);
  EXPECT_TRUE(IsSigned(DType::kIndex));
  EXPECT_EQ(BitWidth(DType::kIndex), 64);
}

}  // namespace
}  // namespace weft
