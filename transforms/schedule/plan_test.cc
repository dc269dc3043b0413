// A plan as text.

#include "transforms/schedule/plan.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace weft {
namespace {

TEST(PlanTest, ParsesWhatItPrints) {
  for (const char* text :
       {"plan()", "plan(winograd = 4)",
        "plan(tile = [6, 16], lanes = 8, a = copied, b = panels, dot = "
        "vpdpbusd, k_block = 256, sum = blocks, threads = true)"}) {
    const absl::StatusOr<Plan> plan = ParsePlan(text);
    ASSERT_EQ(plan.status(), absl::OkStatus());
    EXPECT_EQ(PrintPlan(*plan), text);
  }
  EXPECT_EQ(*ParsePlan("plan(lanes=4,tile=[2,8])"),
            (Plan{.tile_rows = 2, .tile_columns = 8, .lanes = 4}));
}

TEST(PlanTest, NamesTheFieldThatIsWrong) {
  EXPECT_THAT(ParsePlan("plan(tiles = 4)").status().ToString(),
              testing::HasSubstr("no field `tiles`"));
  for (const char* text :
       {"plan(b = 4)", "plan(tile = [6])", "plan(lanes = -1)"})
    EXPECT_THAT(ParsePlan(text).status().ToString(),
                testing::HasSubstr("wrong value"))
        << text;
}

}  // namespace
}  // namespace weft
