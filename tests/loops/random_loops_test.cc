// Runs the loop passes, and the whole pipeline, on random nests.

#include "checking/fuzz/random_loops.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "analysis/verifier.h"
#include "checking/trial_inputs.h"
#include "driver/compile.h"
#include "interp/interpreter.h"
#include "ir/structural.h"
#include "ir/test_support.h"
#include "ir/text/printer.h"
#include "runtime/numbers/compare.h"
#include "transforms/registry.h"

namespace weft {
namespace {

int Programs(int usual) {
  const char* const more = std::getenv("WEFT_RANDOM_PROGRAMS");
  return more != nullptr ? std::stoi(more) : usual;
}

Module RandomModule(int seed) {
  Dice dice(seed);
  return ParseOrDie(seed % 3 == 0 ? RandomAffineLoops(dice)
                                  : RandomLoops(dice));
}

// With `keeps_errors`, a call that is out of range must still fail.
void ExpectSameResults(const Module& source, Executable& changed, int seed,
                       bool keeps_errors) {
  for (const int64_t size : {5, 0, 17}) {
    const std::vector<Value> args = *TrialInputs(
        source.Find("main")->params(), {.sizes = {size},
                                        .has_binary_integers = size == 5,
                                        .seed = static_cast<uint64_t>(seed)});
    const absl::StatusOr<Value> expected = Interpret(source, "main", args);
    const absl::StatusOr<Value> actual = changed.Run(args);
    if (expected.ok()) {
      ASSERT_EQ(
          actual.ok() ? CompareValues(*actual, *expected, {}) : actual.status(),
          absl::OkStatus())
          << "size " << size;
    } else if (keeps_errors &&
               absl::StrContains(expected.status().message(), "out of range")) {
      ASSERT_FALSE(actual.ok()) << "size " << size << ": " << expected.status();
    }
  }
}

class LoopPassTest : public testing::TestWithParam<std::string> {};

TEST_P(LoopPassTest, KeepsResultsAndFires) {
  const Pipeline pipeline = *ParsePipeline(GetParam(), AllPasses());
  // These may drop work whose result is unused, and its errors with it.
  const bool keeps_errors = !absl::StrContains(GetParam(), "forward") &&
                            !absl::StrContains(GetParam(), "fuse");
  int changes = 0;
  const int programs = Programs(120);
  for (int seed = 0; seed < programs; ++seed) {
    const Module source = RandomModule(seed);
    Module changed = source;
    ASSERT_EQ(RunPipeline(pipeline, changed, {}, {.verify_each = true}),
              absl::OkStatus())
        << Print(source);
    if (StructuralEqual(source, changed)) continue;
    ++changes;
    ExpectSameResults(source, *MakeInterpreter(changed, "main"), seed,
                      keeps_errors);
    ASSERT_FALSE(HasFailure()) << "seed " << seed << "\n"
                               << Print(source) << Print(changed);
  }
  EXPECT_GT(changes, programs / 30);
}

INSTANTIATE_TEST_SUITE_P(
    All, LoopPassTest,
    testing::Values("tile(sizes=[2, 3])", "tile", "interchange(order=[1, 0])",
                    "interchange(order=[2, 0, 1]), interchange", "distribute",
                    "unroll", "unroll(factor=3)", "unroll-and-jam(factor=2)",
                    "promote-single-iteration", "hoist",
                    "unroll(factor=2), forward-stores", "fuse-loops",
                    "distribute, fuse-loops", "mark-parallel",
                    "mark-parallel, interchange(order=[1, 0]), unroll-and-jam, "
                    "generate-dma",
                    "generate-dma(capacity=256)",
                    "generate-dma(capacity=128, double_buffer=1), lower-dma",
                    "generate-dma(capacity=512, double_buffer=1)",
                    "vectorize(width=4)", "vectorize(width=[4, 1])",
                    "vectorize(width=[2, 3]), lower-vector-transfers",
                    "raise-loops", "check-bounds",
                    "raise-loops, check-bounds, schedule"));

TEST(RandomLoopsTest, CompiledCodeAgreesWithTheInterpreter) {
  for (int seed = 0; seed < Programs(100); ++seed) {
    const Module source = RandomModule(seed);
    CompileOptions options;
    options.pipeline.verify_each = true;
    const auto compiled = Compile(source, "main", options);
    ASSERT_EQ(compiled.status(), absl::OkStatus()) << Print(source);
    ExpectSameResults(source, **compiled, seed, /*keeps_errors=*/true);
    ASSERT_FALSE(HasFailure()) << "seed " << seed << "\n" << Print(source);
  }
}

}  // namespace

}  // namespace weft
