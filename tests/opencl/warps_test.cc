// The counts of warps through the command, which need no driver.

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "gmock/gmock.h"
#include "tests/cli/command_fixture.h"

namespace weft {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class WarpsTest : public CommandTest {
 protected:
  static std::string Weft(const std::string& arguments) {
    return "mkdir -p none && OCL_ICD_VENDORS=$PWD/none weft " + arguments;
  }
  static std::string Known() {
    return std::filesystem::absolute("tests/opencl/warps.weft");
  }
  nlohmann::json Count(const std::string& arguments) const {
    return nlohmann::json::parse(
        Succeeds(Weft("bench --warps --json " + arguments)))["warps"];
  }
};

TEST_F(WarpsTest, CountsAreThoseWorkedOutByHand) {
  EXPECT_EQ(Succeeds(Weft("check --target interp " + Known())),
            "1 passed, 0 failed, 0 skipped\n");
}

TEST_F(WarpsTest, TheGpuSchedulesHaveNoConflictsAndCoalesce) {
  const std::string kernels =
      std::filesystem::absolute("tests/opencl/kernels.weft");
  EXPECT_EQ(Succeeds(Weft("check --target interp " + kernels)),
            "1 passed, 0 failed, 0 skipped\n");
}

TEST_F(WarpsTest, NamesTheWorstAccess) {
  EXPECT_THAT(Succeeds(Weft("bench --warps --entry staging " + Known())),
              ContainsRegex("360 +local, 16-way conflict +yes +staging: store "
                            "rows\\[t % 16 \\* 64 \\+ t / 16\\]"));
  const nlohmann::json access =
      Count("--entry staging " + Known())["kernels"][0]["accesses"][0];
  EXPECT_EQ(access["buffer"], "rows");
  EXPECT_EQ(access["requests"], 24);
  EXPECT_EQ(access["in_loop"], true);
}

TEST_F(WarpsTest, ASampleScalesToTheWhole) {
  // The second launch reads what the first would have written.
  Write("t.weft", R"(kernel @f(x: f32[n, 20, 64], out: mut f32[n, 20, 64]) {
    alloc doubled: f32[n, 20, 64]
    for g in 0..n group_x { for r in 0..20 {
      for t in 0..64 item_x { doubled[g, r, t] = x[g, r, t] * 2 }
    } }
    for g in 0..n group_x { for r in 0..20 {
      for t in 0..32 item_x { out[g, r, t * 2] = doubled[n - 1 - g, r, t] + 1 }
    } }
  })");
  const std::string call = "t.weft --input 'x=f32[50, 20, 64]'";
  const nlohmann::json sample = Count(call);
  const nlohmann::json whole = Count(call + " --sample-groups 0");
  EXPECT_EQ(sample["kernels"][0]["sampled"], true);
  EXPECT_EQ(whole["kernels"][0]["sampled"], false);
  EXPECT_EQ(whole["work"], 50 * 20 * 96 * 3);
  for (const char* figure :
       {"work", "transactions", "coalescing", "work_items"})
    EXPECT_EQ(sample[figure], whole[figure]) << figure;
}

TEST_F(WarpsTest, ASortIsNotSampled) {
  Write("t.weft",
        "func @f(x: f32[1, 600, 1]) -> i64[1, 600] { return sort_order(x) }");
  const nlohmann::json kernels = Count("t.weft")["kernels"];
  ASSERT_GT(kernels.size(), 1);
  for (const nlohmann::json& kernel : kernels)
    EXPECT_EQ(kernel["sampled"], false) << kernel["kernel"];
}

TEST_F(WarpsTest, ASampleOfASerialKernelEndsSoon) {
  Write("t.weft", R"(kernel @f(x: mut f32[2]) {
    for i in 0..1000000000000 { x[0] = x[0] * 3 + 1 }
  })");
  const nlohmann::json counts = Count("t.weft");
  EXPECT_EQ(counts["work"], 4e12);
  EXPECT_EQ(counts["serial"], 1);
}

TEST_F(WarpsTest, AFileTestSaysWhatIsWrong) {
  const auto check = [&](const std::string& line) {
    Write("t.weft", "// warps: " + line + R"(
      kernel @f(x: mut f32[32, 8]) {
        for g in 0..1 group_x { for t in 0..32 item_x { x[t, 0] = 1.0 } }
      })");
    const Outcome outcome = Shell(Weft("check t.weft"));
    EXPECT_EQ(outcome.status, 1) << line;
    return outcome.out;
  };
  EXPECT_THAT(
      check("@f() conflicts == 0, coalescing >= 0.9"),
      AllOf(HasSubstr("`coalescing` is 0.125"), HasSubstr("f: store x[t, 0]")));
  EXPECT_THAT(check("@f() work <= 31"), HasSubstr("`work` is 32"));
  EXPECT_THAT(check("@f() speed >= 1"), HasSubstr("expected one of work, "));
  EXPECT_THAT(check("@f() work > 1"), HasSubstr("`==`, `<=` or `>=`"));
  EXPECT_THAT(check("@f(f32[3]) work >= 1"), HasSubstr("must be f32[32, 8]"));
  EXPECT_THAT(check("@g() work >= 1"), HasSubstr("there is no function @g"));
}

// This one runs on the driver.
TEST_F(WarpsTest, TheProfileOfAGpuScheduleHasThem) {
  EXPECT_THAT(
      Succeeds("weft bench double.weft --input 'x=i32[4, 64]' --profile "
               "--seconds 0 --target opencl --gpu-schedule"),
      AllOf(HasSubstr("GFLOP/s"), HasSubstr("coalesced")));
}

}  // namespace
}  // namespace weft
