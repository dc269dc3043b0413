#include "runtime/check.h"

#include <string>
#include <string_view>

#include "gtest/gtest.h"

namespace weft {
namespace {

TEST(CheckTest, EvaluatesTheConditionOnceAndTheDetailsNotAtAll) {
  int conditions = 0;
  int details = 0;
  WEFT_CHECK(++conditions == 1, ++details);
  EXPECT_EQ(conditions, 1);
  EXPECT_EQ(details, 0);
}

TEST(CheckDeathTest, NamesThePlaceAndTheCondition) {
  EXPECT_DEATH(WEFT_CHECK(1 > 2), "check_test.cc:[0-9]+: .*1 > 2\n");
  EXPECT_DEATH(WEFT_UNREACHABLE(), "check_test.cc:[0-9]+: .*unreachable");
}

TEST(CheckDeathTest, JoinsTheDetails) {
  EXPECT_DEATH(
      WEFT_CHECK(false, "rank ", 3, std::string(" of "), std::string_view("x")),
      "false: rank 3 of x");
}

}  // namespace
}  // namespace weft
