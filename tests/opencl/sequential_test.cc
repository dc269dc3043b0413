// The parallel forms of scans, sorts, scatters and selections.

#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/cli/command_fixture.h"

namespace weft {
namespace {

std::string PathOf(const std::string& name) {
  return std::filesystem::absolute("tests/opencl/" + name + ".weft");
}

constexpr const char* kPassed = "1 passed, 0 failed, 0 skipped\n";

using SequentialOpsTest = CommandTest;

TEST_F(SequentialOpsTest, SpreadTheirWork) {
  EXPECT_EQ(
      Succeeds("weft check --target interp " + PathOf("sequential_warps")),
      kPassed);
}

// The device allows so little that a scan needs several levels of tiles.
TEST_F(SequentialOpsTest, OclgrindFindsNoFault) {
  const std::string weft =
      "oclgrind --data-races --uniform-writes --check-api --max-wgsize 24 "
      "--local-mem-size 1024 weft ";
  const Outcome checked =
      Shell(weft + "check --target opencl " + PathOf("sequential"));
  EXPECT_EQ(checked.out, kPassed);
  EXPECT_EQ(checked.err, "");
  // `check` would ask for strict floats, and Oclgrind's division is not exact.
  const Outcome boxes = Shell(
      absl::StrCat(weft, "run --target opencl --no-cache ", PathOf("boxes"),
                   " --entry boxes --input n=135 --input k=70"));
  EXPECT_EQ(boxes.out, "output_0: index = 0\n");
  EXPECT_EQ(boxes.err, "");
}

// It also finds any race, and any read of unwritten memory.
TEST_F(SequentialOpsTest, TheInterpreterGetsTheSameResults) {
  for (const char* name : {"sequential", "boxes"}) {
    Write("t.weft",
          Succeeds("grep '^// run:' " + PathOf(name)) +
              Succeeds("weft opt --passes 'parallelize-ops(items=8)' " +
                       PathOf(name)));
    EXPECT_THAT(Read("t.weft"), testing::HasSubstr("item_x"));
    EXPECT_EQ(Succeeds("weft check --target interp t.weft"), kPassed);
  }
}

// The sums are regrouped, so they are compared within their bounds.
TEST_F(SequentialOpsTest, ValidationJudgesALongRunningSum) {
  Write("t.weft",
        "func @main(x: f32[1, 2000, 1]) -> f32[1, 2000, 1] "
        "{ return accumulate(x) }");
  const std::string report =
      Succeeds("weft opt t.weft --passes parallelize-ops --validate 2>&1");
  EXPECT_THAT(report, testing::HasSubstr("compared: @main in full"));
  EXPECT_THAT(report, testing::Not(testing::HasSubstr("not compared")));
}

// The parallel form takes far more steps, but is no endless loop.
TEST_F(SequentialOpsTest, ValidationJudgesTheTopOfAVocabulary) {
  Write("t.weft",
        "func @main() -> i64[1, 3] "
        "{ return top_order(reshape(iota([50000]), [1, 50000]), count = 3) }");
  EXPECT_THAT(
      Succeeds("weft opt t.weft --passes parallelize-ops --validate 2>&1"),
      testing::HasSubstr("compared: @main in full"));
}

}  // namespace
}  // namespace weft
