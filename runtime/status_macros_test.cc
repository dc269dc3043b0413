#include "runtime/status_macros.h"

#include <memory>

#include "gtest/gtest.h"

namespace weft {
namespace {

absl::StatusOr<std::unique_ptr<int>> Positive(int value) {
  if (value <= 0) return absl::OutOfRangeError("not positive");
  return std::make_unique<int>(value);
}

absl::StatusOr<int> Sum(int a, int b, int c) {
  WEFT_ASSIGN_OR_RETURN(const std::unique_ptr<int> declared, Positive(a));
  std::unique_ptr<int> assigned;
  WEFT_ASSIGN_OR_RETURN(assigned, Positive(b));
  WEFT_RETURN_IF_ERROR(Positive(c).status());
  return *declared + *assigned + c;
}

TEST(StatusMacrosTest, PassValuesOn) { EXPECT_EQ(*Sum(1, 2, 3), 6); }

TEST(StatusMacrosTest, ReturnTheError) {
  const absl::Status error = absl::OutOfRangeError("not positive");
  EXPECT_EQ(Sum(0, 2, 3).status(), error);
  EXPECT_EQ(Sum(1, 0, 3).status(), error);
  EXPECT_EQ(Sum(1, 2, 0).status(), error);
}

}  // namespace
}  // namespace weft
