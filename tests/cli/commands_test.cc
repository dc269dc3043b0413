// What each command does when all is well, and how it treats wrong usage.

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/cli/command_fixture.h"

namespace weft {
namespace {

using absl::StrCat;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

TEST_F(CommandTest, TheDigitsExampleSeesASeven) {
  for (const char* flags : {"", "--target interp", "-O0", "--strict-fp",
                            "--threads 1 --no-cache"}) {
    const Outcome outcome =
        Shell(StrCat("weft run digits.onnx --input image=seven.npy ", flags));
    EXPECT_EQ(outcome.status, 0) << flags;
    EXPECT_THAT(outcome.out, AllOf(StartsWith("probabilities: f32[1, 10]"),
                                   HasSubstr("argmax [0, 7]")));
    EXPECT_EQ(outcome.err, "");
  }
}

TEST_F(CommandTest, RunTakesLiteralsAndAnEntry) {
  Write("two.weft",
        "func @first(x: i8) -> i8 { return x }\n"
        "func @pair(s: string, k: f64) -> (f64, string) { return (k, s) }");
  EXPECT_EQ(Succeeds("weft run --input 's=\"a=b\"' --input k=-0.5 two.weft "
                     "--entry pair"),
            "output_0: f64 = -0.5\noutput_1: string = \"a=b\"\n");
  EXPECT_THAT(Fails("weft run two.weft"), HasSubstr("--entry: first, pair"));
}

TEST_F(CommandTest, RelativePathsAreTheCallersUnderBazelRun) {
  Succeeds(
      "export BUILD_WORKING_DIRECTORY=\"$PWD\"; mkdir away; cd away\n"
      "weft run double.weft --input 'x=[[1]]' --output-dir out");
  EXPECT_THAT(List("out"), ElementsAre("output_0.npy"));
}

TEST_F(CommandTest, OptPrintsAModuleThatRuns) {
  EXPECT_THAT(Succeeds("weft opt digits.onnx | "
                       "weft run - --input image=seven.npy"),
              HasSubstr("argmax [0, 7]"));
  EXPECT_THAT(Succeeds("weft opt digits.onnx --elide-constants"),
              HasSubstr("elided"));
}

TEST_F(CommandTest, OptRunsPassesAndReportsOnStandardError) {
  EXPECT_THAT(Succeeds("weft opt double.weft"), Not(HasSubstr("kernel")));
  const Outcome outcome = Shell(
      "weft opt double.weft --passes lower-ops,dce --dim n=3 --time-passes "
      "--print-after dce");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("kernel"), HasSubstr("i32[3, m]")));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("ms  lower-ops"),
                                 EndsWith("// After dce:\n" + outcome.out)));
}

TEST_F(CommandTest, CompileEmitsEachStage) {
  const std::string emit = "weft compile digits.onnx --emit ";
  EXPECT_THAT(Succeeds(emit + "graph"),
              AllOf(HasSubstr("conv("), Not(HasSubstr("kernel @"))));
  EXPECT_THAT(Succeeds(emit + "loops"),
              AllOf(HasSubstr("kernel @"), Not(HasSubstr("cfg {"))));
  EXPECT_THAT(Succeeds(emit + "cfg"), HasSubstr("cfg {"));
  EXPECT_THAT(Succeeds(emit + "llvm"), HasSubstr("\ndefine "));
  EXPECT_THAT(Succeeds(emit + "asm"), HasSubstr(".globl"));
}

TEST_F(CommandTest, EmittedStagesRun) {
  for (const char* stage : {"graph", "loops", "cfg"}) {
    EXPECT_THAT(Succeeds(StrCat("weft compile digits.onnx --emit ", stage,
                                " | weft run - --input image=seven.npy")),
                HasSubstr("argmax [0, 7]"))
        << stage;
  }
}

// A host such as Python does not export `__udivti3` or its like.
TEST_F(CommandTest, DivisionNeedsNoCompilerRuntime) {
  Write("spread.weft", R"(kernel @f(a: f32[n], b: mut f32[m]) {
    for i in 0..m parallel { b[ramp(i, 1, 4)] = a[ramp(floordiv(i, n), 1, 4)] }
  })");
  EXPECT_THAT(Succeeds("weft compile spread.weft --emit asm"),
              Not(HasSubstr("ti3")));
}

TEST_F(CommandTest, AMaskLeavesASmallBufferInRegisters) {
  Write("sums.weft", R"(kernel @f(a: f32[n, 8], b: mut f32[8], m: index) {
    alloc sums: f32[2, 8]
    let on = ramp(0, 1, 8) < broadcast(m, 8)
    sums[1, ramp(0, 1, 8)] = broadcast(0.0, 8)
    for i in 0..n {
      sums[1, ramp(0, 1, 8) where on] =
        sums[1, ramp(0, 1, 8) where on] + a[i, ramp(0, 1, 8)]
    }
    b[ramp(0, 1, 8)] = sums[1, ramp(0, 1, 8)]
  })");
  EXPECT_THAT(Succeeds("weft compile sums.weft --emit llvm"),
              AllOf(HasSubstr("phi <8 x float>"), Not(HasSubstr("alloca "))));
}

TEST_F(CommandTest, BenchPrintsItsFigures) {
  const auto figures = nlohmann::json::parse(
      Succeeds("weft bench digits.onnx --json --seconds 0.05"));
  for (const char* key : {"compile_s", "median_ms", "min_ms", "peak_rss_mb"}) {
    EXPECT_GT(figures.at(key).get<double>(), 0) << key;
  }
  EXPECT_LE(figures.at("min_ms"), figures.at("median_ms"));
  EXPECT_THAT(
      Succeeds("weft bench double.weft --dim n=2 --dim m=3 --seconds 0"),
      HasSubstr("median"));
  EXPECT_THAT(Fails("weft bench double.weft --dim n=2"),
              HasSubstr("--dim m=N"));
}

TEST_F(CommandTest, CheckCountsEachFileOnce) {
  EXPECT_EQ(Succeeds("weft check double.weft ./double.weft"),
            "1 passed, 0 failed, 0 skipped\n");
  const std::string one = "\nfunc @one() -> i32 { return 1 }";
  Write("more/wrong.weft", "// run: @one() == 2" + one);
  Write("more/no_error.weft", "// run: @one() fails \"one\"" + one);
  Write("more/misspelt.weft", "// RUN: @one() == 1" + one);
  Write("more/other.weft", "// targets: interp\n// run: @one() == 1" + one);
  const Outcome outcome = Shell("weft check . --target cpu");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("wrong.weft:1:19: expected 2, but got 1"),
                    HasSubstr("SKIP ./more/other.weft"),
                    EndsWith("1 passed, 3 failed, 1 skipped\n")));
}

TEST_F(CommandTest, CheckFailsWhereThereIsNothingToCheck) {
  const Outcome outcome = Shell("mkdir none; weft check none absent.weft");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, EndsWith("0 passed, 2 failed, 0 skipped\n"));
}

TEST_F(CommandTest, CheckRunsOnnxFolders) {
  const auto add_case = [&](const std::string& op, const std::string& result) {
    const std::string tensor = "data_type: 1 dims: 2 float_data: ";
    Write("cases/" + op + "/model.onnx",
          OnnxModel(StrCat(OnnxInput("x"), "node { op_type: '", op,
                           "' input: 'x' output: 'y' } output { name: 'y' }")));
    const std::string set = "cases/" + op + "/test_data_set_0/";
    Write(set + "input_0.pb", OnnxTensor(tensor + "[-1, 2]"));
    Write(set + "output_0.pb", OnnxTensor(tensor + result));
  };
  add_case("Relu", "[0, 2]");
  add_case("Identity", "[-1, 2.1]");
  add_case("Frobnicate", "[0, 0]");
  const Outcome strict = Shell("weft check cases");
  EXPECT_EQ(strict.status, 1);
  EXPECT_THAT(strict.out, EndsWith("1 passed, 1 failed, 1 skipped\n"));
  EXPECT_THAT(Succeeds("weft check cases --rtol 0.1"),
              EndsWith("2 passed, 0 failed, 1 skipped\n"));
}

TEST_F(CommandTest, ListsPassesAndOps) {
  EXPECT_THAT(Succeeds("weft passes"), ContainsRegex("\nfuse-ops +[A-Z]"));
  EXPECT_THAT(Succeeds("weft ops"), HasSubstr("\nmatmul("));
  EXPECT_THAT(Read(std::filesystem::absolute("docs/onnx.md")),
              HasSubstr("\n\n" + Succeeds("weft ops --onnx") + "\n"));
}

TEST_F(CommandTest, HelpShowsExamples) {
  const std::string overview = Succeeds("weft --help");
  for (const char* name : {"run", "opt", "check", "compile", "bench"}) {
    const std::string example = StrCat("\n  weft ", name, " ");
    EXPECT_THAT(overview, HasSubstr(example));
    EXPECT_THAT(Succeeds(StrCat("weft ", name, " --help")),
                AllOf(HasSubstr(example), HasSubstr("--threads")));
  }
}

TEST_F(CommandTest, PrintsItsVersion) {
  EXPECT_THAT(Succeeds("weft --version"),
              testing::MatchesRegex("weft [0-9]+[.][0-9]+[.][0-9]+\n"));
}

// An OpenCL driver's own LLVM would bind to whatever the command offered.
TEST_F(CommandTest, KeepsLlvmToItself) {
  const std::string shared =
      Succeeds("llvm-readelf-22 --dynamic --dyn-syms $(command -v weft)");
  EXPECT_THAT(shared, HasSubstr("libc.so.6"));
  for (const char* name : {"LLVM", "llvm", "OpenCL"})
    EXPECT_THAT(shared, testing::Not(HasSubstr(name)));
}

TEST_F(CommandTest, WrongUsageHasStatusTwo) {
  EXPECT_THAT(IsMisused("weft"), HasSubstr("Examples:"));
  for (const auto& [arguments, complaint] :
       {std::pair{"jog", "no command `jog`"},
        {"run", "FILE"},
        {"run double.weft --fast", "--fast"},
        {"run double.weft --input x", "NAME=VALUE"},
        {"run double.weft --target tpu", "tpu"},
        {"run double.weft --threads 0", "--threads"},
        {"run double.weft --dim n=-1", "n=-1"},
        {"opt double.weft --passes fuse-opz", "fuse-ops"},
        {"compile double.weft --emit wasm", "wasm"},
        {"check", "PATH"}}) {
    EXPECT_THAT(IsMisused(StrCat("weft ", arguments)),
                AllOf(HasSubstr(complaint), HasSubstr("--help")));
  }
}

TEST_F(CommandTest, OnlyATerminalShowsProgressAndOnlyAfterASecond) {
  const std::string slow = "weft bench digits.onnx --json --seconds 1.5";
  EXPECT_EQ(Shell(slow).err, "");
  // The line is erased before the result is printed.
  EXPECT_THAT(
      OnTerminal(slow),
      ContainsRegex("\r\033\\[K\\[[0-9.]+ s\\] [a-z: -]+\r\033\\[K\\{"));
  EXPECT_THAT(OnTerminal("weft opt double.weft"), StartsWith("func @double"));
}

}  // namespace
}  // namespace weft
