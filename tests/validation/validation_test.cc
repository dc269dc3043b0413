// Validation must name each planted fault, and raise no alarm without one.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "checking/fuzz/fuzzer.h"
#include "checking/reduce/reduce.h"
#include "checking/validation/validate.h"
#include "checking/weft_case.h"
#include "driver/load.h"
#include "ir/text/printer.h"
#include "runtime/externs.h"
#include "tests/validation/broken_passes.h"
#include "transforms/registry.h"

namespace weft {
namespace {

using ::testing::HasSubstr;

const BrokenPass& Named(std::string_view name) {
  return *std::ranges::find_if(BrokenPasses(), [&](const BrokenPass& broken) {
    return broken.pass.name == name;
  });
}

ValidationOptions With(const BrokenPass& broken) {
  return {.pipeline = PipelineWith(broken), .has_back_end = true};
}

Module Loaded(std::string_view text) { return *LoadText(text, "t.weft"); }

class PlantedFaultTest : public testing::TestWithParam<size_t> {};

TEST_P(PlantedFaultTest, IsNamed) {
  const BrokenPass& broken = BrokenPasses()[GetParam()];
  const auto report = Validate(Loaded(broken.program), With(broken));
  ASSERT_EQ(report.status(), absl::OkStatus());
  ASSERT_TRUE(report->mismatch) << broken.pass.name;
  EXPECT_EQ(report->mismatch->pass, broken.pass.name)
      << Explain(*report->mismatch);
  EXPECT_NE(report->mismatch->function, "");
  // With a sound pass in the broken one's place, the reproducer passes.
  const std::string test = absl::StrReplaceAll(
      Reproducer(*report->mismatch), {{absl::StrCat(broken.pass.name), "dce"}});
  EXPECT_EQ(CheckWeftText(test, "reproducer", {Target::kInterp}, {}).status(),
            absl::OkStatus())
      << test;
}

INSTANTIATE_TEST_SUITE_P(All, PlantedFaultTest,
                         testing::Range(size_t{0}, BrokenPasses().size()));

TEST(ValidationTest, TheRealPipelineRaisesNoAlarm) {
  std::string_view last;
  for (const BrokenPass& broken : BrokenPasses()) {
    if (std::exchange(last, broken.program) == broken.program) continue;
    const auto report = Validate(
        Loaded(broken.program),
        {.pipeline = *ParsePipeline(PassesTo(Stage::kCfg, true), AllPasses()),
         .has_back_end = true});
    EXPECT_FALSE(report->mismatch) << Explain(*report->mismatch);
    EXPECT_EQ(report->inconclusive, "");
    EXPECT_GE(report->calls, 16);
  }
}

TEST(ValidationTest, NarrowsToTheRewriteAndItsLine) {
  const BrokenPass& broken = Named("wrong-rule");
  const std::string text =
      Explain(*Validate(Loaded(broken.program), With(broken))->mismatch);
  EXPECT_THAT(text, HasSubstr("function:   @main\nplace:      t.weft:4:"));
  EXPECT_THAT(text, HasSubstr("the pattern `division-rounds-down`"));
  EXPECT_THAT(text,
              testing::ContainsRegex(
                  "element \\[[0-9]+, 0\\] is -[0-9]+, expected -?[0-9]+"));
  EXPECT_THAT(text,
              testing::ContainsRegex(
                  "before:.*= common / 3.*after:.*= floordiv\\(common, 3\\)"));
}

TEST(ValidationTest, BisectsAProgramThatIsTooLargeToInterpret) {
  for (const std::string_view name :
       {"short-reduction", "dropped-tail", "early-reuse"}) {
    const BrokenPass& broken = Named(name);
    ValidationOptions options = With(broken);
    options.max_steps = 500;
    const auto report = Validate(Loaded(broken.program), options);
    ASSERT_TRUE(report->mismatch) << name;
    EXPECT_TRUE(report->mismatch->is_large);
    EXPECT_EQ(report->mismatch->pass, name);
    EXPECT_THAT(report->compared, testing::Contains(HasSubstr("by sample")));
  }
}

TEST(ValidationTest, AccusesTheBackEndOfWhatOnlyItDoes) {
  // The third call is the first from compiled code.
  ValidationOptions options = {
      .pipeline = *ParsePipeline("convert-to-cfg", AllPasses()),
      .has_back_end = true};
  int calls = 0;
  RegisterExtern(
      "count",
      [](ExternCall* call) {
        call->result = ExternValue::OfScalar(
            DType::kI32, {.i = ++*static_cast<int*>(call->state) > 2 ? 1 : 0});
        return 0;
      },
      &calls);
  const auto report = Validate(Loaded("extern kernel @count() -> i32\nkernel "
                                      "@main() -> i32 { return @count() }"),
                               options);
  ASSERT_TRUE(report->mismatch);
  EXPECT_EQ(report->mismatch->pass, kBackEnd);
  EXPECT_THAT(report->mismatch->difference, HasSubstr("is 1, expected 0"));
}

Module Reduced(const Module& module, const BrokenPass& broken) {
  ValidationOptions options = {.pipeline = {{broken.pass, {}}},
                               .compiles_large_calls = false,
                               .narrows = false};
  return Shrink(module, "main", [&](const Module& candidate) {
    return Validate(candidate, options)->mismatch.has_value();
  });
}

TEST(ReducerTest, TakesFiveHundredStatementsToAFewLines) {
  std::string text =
      "kernel @main(a: i32[n], out: mut i32[200], k: i32) {\nlet v0 = k\n";
  for (int i = 1; i <= 100; ++i) {
    absl::StrAppend(&text, "let v", i, " = v", i - 1, " * 3 + ", i,
                    "\nfor i in 0..n {\n", "if a[i] != ", i,
                    " {\nlet t = a[i] - v", i, "\nout[", i, "] = out[", i,
                    "] + ", i == 57 ? "floormod(t, 5)" : "t", "\n}\n}\n");
  }
  const std::string small =
      Print(Reduced(Loaded(text + "}"), Named("remainder-truncates")));
  EXPECT_LE(std::ranges::count(small, '\n'), 5) << small;
  EXPECT_THAT(small, HasSubstr("floormod"));
}

TEST(ReducerTest, CutsANetworkDownToOneOpAndSmallShapes) {
  const BrokenPass& broken = Named("relu-as-abs");
  const std::string small = Print(Reduced(Loaded(broken.program), broken));
  EXPECT_LE(std::ranges::count(small, '\n'), 4) << small;
  EXPECT_THAT(small, HasSubstr("f32[n, 1, 1, 1]"));
}

TEST(FuzzerTest, AShortRunFindsNothingAndFiresEveryPass) {
  Fuzzer fuzzer({}, /*compile_every=*/16);
  for (uint64_t seed = 0; seed < 1714; ++seed) {
    const std::optional<Finding> finding = fuzzer.Try(seed);
    ASSERT_FALSE(finding) << "seed " << seed << ": " << finding->explanation
                          << finding->reproducer;
  }
  const Fuzzer::Counts& counts = fuzzer.counts();
  for (const auto& [pass, count] : counts.passes) EXPECT_GT(count, 0) << pass;
  EXPECT_GT(counts.ran, counts.programs * 3 / 4);
  EXPECT_GT(counts.changed, counts.programs * 3 / 4);
}

}  // namespace

}  // namespace weft
