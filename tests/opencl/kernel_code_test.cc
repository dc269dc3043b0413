// The OpenCL C of kernels, and how it is launched: indices, arguments, vectors
// and barriers.

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "tests/cli/command_fixture.h"
#include "tests/opencl/shim/on_shim.h"

namespace weft {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string TestFile(const std::string& name) {
  return std::filesystem::absolute("tests/opencl/" + name);
}

int LinesWith(const std::string& text, std::string_view part) {
  int count = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n'))
    count += std::string(line).find(part) != std::string::npos ? 1 : 0;
  return count;
}

class KernelCodeTest : public CommandTest {
 protected:
  void ExpectToPassOnOclgrind(const std::string& path) {
    const Outcome outcome = Shell(
        "oclgrind --data-races --check-api weft check --target opencl " + path);
    EXPECT_EQ(outcome.out, "1 passed, 0 failed, 0 skipped\n");
    EXPECT_EQ(outcome.err, "");
  }

  std::string CheckPtx(const std::string& arguments) {
    return absl::StrCat(
        "python3 ", std::filesystem::absolute("scripts/check_ptx.py").string(),
        " --weft weft ", arguments);
  }
};

TEST_F(KernelCodeTest, BuildsGeneralCodeOnlyWhereIndicesNeed64Bits) {
  for (const auto& [entry, builds] : {std::pair("narrow", 1), {"wide", 2}}) {
    EXPECT_THAT(
        Succeeds(absl::StrCat(OnShim(absl::StrCat("gpu log=", entry)),
                              "weft run --target opencl --no-cache ",
                              TestFile("indices.weft"), " --entry ", entry)),
        testing::EndsWith(" 0\n"));
    EXPECT_EQ(LinesWith(Read(entry), "clBuildProgram"), builds);
  }
}

// Oclgrind reports a vector that is not aligned as its type says.
TEST_F(KernelCodeTest, VectorsAreRightWhereverTheirTensorsLie) {
  ExpectToPassOnOclgrind(TestFile("vectors.weft"));
  EXPECT_THAT(Succeeds("weft compile --emit opencl --device generic-nvidia " +
                       TestFile("vectors.weft")),
              AllOf(HasSubstr("const float4*)"), HasSubstr("const char4*)"),
                    HasSubstr("ushort4*)"), Not(HasSubstr("vload4"))));
}

TEST_F(KernelCodeTest, KeepsOnlyTheBarriersThatGuardSomething) {
  ExpectToPassOnOclgrind(TestFile("barriers.weft"));
  const std::vector<std::string> kernels = absl::StrSplit(
      Succeeds("weft compile --emit opencl --device generic-nvidia " +
               TestFile("barriers.weft")),
      "__kernel");
  std::vector<int> counts;
  for (const std::string& kernel : kernels) {
    if (absl::StrContains(kernel, "get_local_id"))
      counts.push_back(LinesWith(kernel, "barrier("));
  }
  EXPECT_THAT(counts, testing::ElementsAre(1, 2, 3, 1));
}

TEST_F(KernelCodeTest, ConcatenatesFiveHundredInputs) {
  std::string params;
  std::string names;
  std::string values;
  std::string expected;
  for (int i = 0; i < 500; ++i) {
    absl::StrAppend(&params, "x", i, ": i32[1], ");
    absl::StrAppend(&names, "x", i, ", ");
    absl::StrAppend(&values, "[", i, "], ");
    absl::StrAppend(&expected, i, ", ");
  }
  Write("t.weft", absl::StrCat("// run: @f(", values, "[7]) == [", expected,
                               "7]\nfunc @f(", params,
                               "last: i32[1]) -> i32[501] { return concat(",
                               names, "last, axis = 0) }"));
  ExpectToPassOnOclgrind("t.weft");
}

// One launch takes 150 tensors, each with a symbol, and writes all of them.
TEST_F(KernelCodeTest, PassesMoreOperandsThanADeviceHasRoomFor) {
  std::string params;
  std::string body;
  std::string values;
  std::string expected;
  for (int i = 0; i < 150; ++i) {
    const char* const comma = i > 0 ? ", " : "";
    absl::StrAppend(&params, ", x", i, ": mut f32[n", i, "]");
    absl::StrAppend(&body, "x", i, "[0] = x", i, "[0] * scale + f32(n", i,
                    ")\n");
    absl::StrAppend(&values, ", [", i, i % 2 == 0 ? "]" : ", 5]");
    absl::StrAppend(&expected, comma, "[", (3 * i) + 1 + (i % 2),
                    i % 2 == 0 ? "]" : ", 5]");
  }
  Write("t.weft",
        absl::StrCat("// run: @f(3", values, ") == (", expected,
                     ")\nkernel @f(scale: f32", params, ") {\n", body, "}"));
  for (const char* limit : {"parameter_bytes=1024", "parameter_bytes=256"}) {
    EXPECT_EQ(Succeeds(OnShim(limit) + "weft check --target opencl t.weft"),
              "1 passed, 0 failed, 0 skipped\n");
  }
}

TEST_F(KernelCodeTest, LaterCallsPassNoArguments) {
  Write("t.weft", R"(
kernel @turn(x: f32[n], y: mut f32[n]) { for i in 0..n parallel { y[i] = x[n - 1 - i] + 1 } }
func @f(x: f32[n]) -> f32[n] {
  return @turn(@turn(@turn(x, empty(f32[n])), empty(f32[n])), empty(f32[n]))
})");
  const std::string input =
      " t.weft --entry f --target opencl --input 'x=[1, 2, 3]'";
  Succeeds(OnShim("gpu log=one") + "weft run" + input);
  Succeeds(OnShim("gpu log=many") + "weft bench --seconds 0.02" + input);
  EXPECT_GT(LinesWith(Read("many"), "clEnqueueNDRangeKernel"),
            LinesWith(Read("one"), "clEnqueueNDRangeKernel"));
  EXPECT_EQ(LinesWith(Read("many"), "clSetKernelArg"),
            LinesWith(Read("one"), "clSetKernelArg"));
}

// The version for few rows has several launches, and a buffer for the scores.
TEST_F(KernelCodeTest, AVersionThatTheShapesRuleOutIsNotLaunched) {
  Write("t.weft", R"(
func @f(x: f32[1, n, 8]) -> f32[1, n, 8] { return attention(x, x, x) })");
  const auto launches = [&](int rows) {
    const std::string log = absl::StrCat("rows", rows);
    const std::vector<std::string> x(rows, "[1, 0, 0, 0, 0, 0, 0, 2]");
    Succeeds(absl::StrCat(OnShim("gpu log=" + log),
                          "weft run t.weft --entry f --target opencl ",
                          "--input 'x=[[", absl::StrJoin(x, ", "), "]]'"));
    return LinesWith(Read(log), "clEnqueueNDRangeKernel");
  };
  EXPECT_EQ(launches(16), 1);
  EXPECT_EQ(launches(15), 3);
}

// The kernels that are left out make the operands and digest the results.
TEST_F(KernelCodeTest, PtxHasNoWideDivisionAndNoSpill) {
  const std::string table = Succeeds(CheckPtx(
      TestFile("kernels.weft") + " --kernels '^(?!fill|iota|weighted_sum)'"));
  EXPECT_THAT(table, HasSubstr(" 0 divide in 64 bits"));
  if (absl::StrContains(table, "was not run"))
    GTEST_SKIP() << "spills were not checked, since there is no ptxas";
  EXPECT_THAT(table, HasSubstr(" 0 spill"));
}

TEST_F(KernelCodeTest, ThePtxCheckFindsADivisionOfData) {
  const Outcome outcome = Shell(CheckPtx(TestFile("indices.weft")));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("Of 2 kernels, 1 divide in 64 bits"));
}

}  // namespace
}  // namespace weft
