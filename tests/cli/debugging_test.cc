// `--validate`, the interpreter's flags, `weft reduce` and `weft fuzz`.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "tests/cli/command_fixture.h"

namespace weft {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

TEST_F(CommandTest, ValidationSaysWhatItCompared) {
  const Outcome run =
      Shell("weft run digits.onnx --input image=seven.npy --validate");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, HasSubstr("argmax [0, 7]"));
  EXPECT_THAT(run.err,
              AllOf(HasSubstr("in full, on the given inputs"),
                    HasSubstr("and the compiled code; floats within")));
  EXPECT_THAT(
      Shell("weft opt double.weft --passes lower-ops,tile --validate").err,
      HasSubstr(" made-up inputs: the interpreter before and after each of 2 "
                "passes; exactly"));
  Write("fails.weft", "kernel @f(a: i32[n]) -> i32 { return a[2] }");
  EXPECT_THAT(Shell("weft compile fails.weft --emit asm --validate").err,
              HasSubstr("not compared: @f on "));
}

TEST_F(CommandTest, ValidationNeitherHangsNorRaisesFalseAlarms) {
  Write("spin.weft", "kernel @f(x: i32) { while x != 1 {} }");
  EXPECT_THAT(
      Shell("weft compile spin.weft --emit cfg --validate --max-steps 1000")
          .err,
      HasSubstr("too large to interpret"));
  Write("cancels.weft",
        "kernel @f(a: f32[n], o: mut f32[n]) {\n"
        "  for i in 0..n { let s = a[i] * 100.0; o[i] = (s + 1.0) * (s - 1.0) "
        "- s * s }\n"
        "}");
  EXPECT_EQ(Shell("weft compile cancels.weft --emit cfg --validate").status, 0);
  Write("flat.weft",
        "kernel @f(x: f32[n], sum: mut f32[]) { sum[] = reduce(j in 0..200, i "
        "in 0..n, init = 0.0) { x[i] } }");
  std::string tenths = "0.1";
  for (int i = 1; i < 1000; ++i) tenths += ",0.1";
  EXPECT_EQ(Shell("weft run flat.weft --validate --input sum=0 --input 'x=[" +
                  tenths + "]'")
                .status,
            0);
  EXPECT_THAT(
      Shell("weft opt double.weft --passes 'bind-symbols(n=4)' --validate").err,
      HasSubstr(" made-up inputs: the interpreter"));
}

TEST_F(CommandTest, ValidationSaysWhatNarrowWeightsLose) {
  const std::string report = Succeeds(
      "weft run digits.onnx --input image=seven.npy --weights int4 --validate "
      "2>&1");
  EXPECT_THAT(report, testing::ContainsRegex(
                          "moved: output 0, by [0-9.]*[1-9][0-9.]*% of its "
                          "norm\nto blame: [0-9.]+% alone, .*node "));
  EXPECT_THAT(report, HasSubstr("compared: "));
  EXPECT_THAT(IsMisused("weft run digits.onnx --weights int3"),
              HasSubstr("expected f16, bf16, int8 or int4"));
}

TEST_F(CommandTest, AnInconclusiveValidationIsNoSuccess) {
  const auto refused = [&](const std::string& command) {
    const Outcome outcome = Shell(command);
    EXPECT_EQ(outcome.status, 1) << command;
    EXPECT_EQ(outcome.out, "") << command;
    return outcome.err;
  };
  Write("race.weft",
        "kernel @f(a: mut i32[n]) { for i in 0..n parallel { a[0] = 1 } }");
  EXPECT_THAT(refused("weft compile race.weft --emit cfg --validate"),
              AllOf(HasSubstr("inconclusive"), HasSubstr("has a race")));
  EXPECT_THAT(refused("weft run race.weft --input 'a=[1, 2]' --validate"),
              HasSubstr("has a race"));
  Write("fails.weft", "kernel @f(a: i32[n]) -> i32 { return a[n] }");
  EXPECT_THAT(refused("weft opt fails.weft --passes cse --validate"),
              HasSubstr("no result of @f could be compared"));
  EXPECT_THAT(refused("weft opt double.weft --validate"),
              HasSubstr("no pass to check"));
}

TEST_F(CommandTest, ValidationTakesInputsAndATolerance) {
  EXPECT_THAT(
      Shell("weft compile digits.onnx --emit graph --validate --input "
            "image=seven.npy --rtol 0.5")
          .err,
      AllOf(HasSubstr("on the given inputs"), HasSubstr("within rtol 0.5")));
  EXPECT_THAT(IsMisused("weft opt double.weft --atol 1"),
              HasSubstr("--validate"));
}

TEST_F(CommandTest, AFileMayStateItsTolerance) {
  Write("near.weft",
        "// tolerance: 1e-6 0\n// run: @f(1) ~= 1.0001\nkernel @f(x: f32) -> "
        "f32 { return x }");
  EXPECT_EQ(Shell("weft check near.weft").status, 1);
}

TEST_F(CommandTest, AnErrorShowsTheLoopsAndTheCalls) {
  Write("deep.weft",
        "kernel @at(a: i32[n], k: index) -> i32 { return a[k] }\n"
        "kernel @main(a: mut i32[n]) {\n"
        "  for i in 0..n { for j in 0..2 { a[i] = @at(a, i + j) } }\n"
        "}");
  EXPECT_THAT(Fails("weft run deep.weft --input 'a=[1, 2]' --target interp"),
              EndsWith("^\n  in @at, called at deep.weft:3:42\n  with j = 1\n  "
                       "with i = 1\n"));
}

TEST_F(CommandTest, TheInterpreterTracesAndStops) {
  Write("nan.weft",
        "func @main(x: f32[2]) -> f32[2] {\n  let y = x - 1\n  return "
        "sqrt(y)\n}");
  EXPECT_THAT(Shell("weft run nan.weft --input 'x=[1, 5]' --trace").err,
              HasSubstr("nan.weft:2:3: y = f32[2] [0.0, 4.0]"));
  EXPECT_THAT(Fails("weft run nan.weft --input 'x=[1, 0]' --stop-at-nan"),
              AllOf(HasSubstr("nan.weft:3:10: the first NaN is made by `sqrt`"),
                    HasSubstr("in element [1] of the op sqrt")));
  EXPECT_THAT(IsMisused("weft run nan.weft --trace --target cpu"),
              HasSubstr("--target interp"));
  Write("forever.weft", "kernel @main() { while true {} }");
  EXPECT_THAT(Fails("weft run forever.weft --target interp --max-steps 1000"),
              HasSubstr("stopped after 1000 steps"));
}

TEST_F(CommandTest, ReduceKeepsWhatACommandFailsOn) {
  const Outcome outcome = Shell(
      "weft reduce digits.onnx --test '! grep max_pool \"$1\"' --match kernel");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("max_pool("), Not(HasSubstr("conv")),
                                 Not(HasSubstr("softmax"))));
  EXPECT_THAT(Fails("weft reduce double.weft"), HasSubstr("nothing to reduce"));
  EXPECT_THAT(Fails("weft reduce double.weft --test no-such-command"),
              HasSubstr("cannot run the test"));
}

TEST_F(CommandTest, FuzzCountsWhatFired) {
  EXPECT_THAT(Succeeds("weft fuzz --seed 7 --programs 20"),
              AllOf(HasSubstr("pass simplify\n"), HasSubstr("20 programs: "),
                    EndsWith("0 faults found\n")));
}

}  // namespace

}  // namespace weft
