// `weft opt --emit dot` and `weft bench --profile`.

#include <nlohmann/json.hpp>
#include <string>

#include "tests/cli/command_fixture.h"

namespace weft {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

using PicturesTest = CommandTest;

constexpr char kLayers[] =
    R"(func @f(x: f32[n, 64], w: f32[64, 64]) -> f32[n, 64] {
  let a = matmul(x, w)
  let b = relu(a)
  let c = matmul(b, w)
  return relu(c)
})";

TEST_F(PicturesTest, DrawsAGraph) {
  Write("t.weft", kLayers);
  EXPECT_THAT(Succeeds("weft opt t.weft --emit dot | gc -n -e"),
              ContainsRegex("^ +6 +6 "));
  EXPECT_THAT(Succeeds("weft opt digits.onnx --emit dot | dot -Tsvg"),
              HasSubstr("conv"));
}

TEST_F(PicturesTest, DrawsACfgWithUsersTextAsText) {
  Write(
      "t.weft",
      R"(kernel @`"&lt;`(a: mut i32[n]) { assert n > 0, "\"] é"; for i in 0..n { a[i] = 1 } })");
  const Outcome drawn =
      Shell("weft opt t.weft --passes convert-to-cfg --emit dot | dot -Tsvg");
  EXPECT_EQ(drawn.err, "");
  EXPECT_THAT(drawn.out, AllOf(HasSubstr("&quot;&amp;lt;"), HasSubstr("é"),
                               HasSubstr(">true<"), HasSubstr(">false<")));
}

TEST_F(PicturesTest, ProfilesEachKernel) {
  Write("t.weft", kLayers);
  Write("x.npy",
        Npy("'descr': '<f4', 'fortran_order': False, 'shape': (10, 64)",
            std::string(2560, '\0')));
  const std::string bench = "weft bench t.weft --input x=x.npy --seconds 0 ";
  EXPECT_THAT(Succeeds(bench + "--profile"),
              ContainsRegex("100.0% +[0-9.]+ +[0-9]+ +[0-9]+% +2 +matmul_relu "
                            "+t.weft:2:11; t.weft:3:11"));

  const auto figures =
      nlohmann::json::parse(Succeeds(bench + "--json --chrome-trace t.json"));
  const auto events = nlohmann::json::parse(Read("t.json"))["traceEvents"];
  ASSERT_EQ(events.size(), 2);
  const auto& second = events[1]["args"];
  EXPECT_EQ(second, figures["kernels"][1]);
  EXPECT_EQ(second["sources"], nlohmann::json({"t.weft:4:11", "t.weft:5:10"}));
  EXPECT_NEAR(second["gflops"].get<double>() * second["ms"].get<double>() * 1e6,
              10 * 64 * ((2 * 64) + 1), 1);
  // Packing its weights gives a kernel another name.
  EXPECT_THAT(
      Succeeds("weft bench digits.onnx --profile --seconds 0"),
      ContainsRegex(
          "% +[0-9.]+ +[0-9]+ +[0-9]+% +1 +conv[a-z_0-9]* +node .*; node "));
  EXPECT_THAT(IsMisused(bench + "--profile --target interp"),
              HasSubstr("--profile needs"));
}

TEST_F(PicturesTest, CountsTheTasksOfAKernel) {
  Write("t.weft", R"(kernel @f(a: mut f32[48, 64], b: mut f32[64]) {
    for i in 0..48 parallel { for k in 1..64 { a[i, k] = a[i, k - 1] * 0.5 } }
  }
  func @main(a: f32[48, 64], b: f32[64]) -> (f32[48, 64], f32[64]) { return @f(a, b) })");
  const auto figures = nlohmann::json::parse(
      Succeeds("weft bench t.weft --profile --json --seconds 0"));
  EXPECT_EQ(figures["kernels"][0]["tasks"], 48);
  EXPECT_LT(figures["kernels"][0]["serial_share"], 1);
  EXPECT_THAT(figures["speed_ups"].dump(),
              ContainsRegex(R"("16":.*"2":.*"64":)"));
}

TEST_F(PicturesTest, TakesATurnForEachLine) {
  EXPECT_THAT(Succeeds("printf '\\n\\n' | weft bench digits.onnx --turns "
                       "--json --seconds 0"),
              testing::MatchesRegex("([{][^\n]*median_ms[^\n]*\n){3}"));
}

}  // namespace

}  // namespace weft
