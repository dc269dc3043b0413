// Runs passes on random programs, and compares what the interpreter makes of
// them before and after.

#include <gtest/gtest.h>

#include <set>
#include <string>

#include "analysis/verifier.h"
#include "checking/fuzz/random_graph.h"
#include "checking/fuzz/random_kernel.h"
#include "checking/trial_inputs.h"
#include "interp/interpreter.h"
#include "ir/structural.h"
#include "ir/test_support.h"
#include "ir/text/printer.h"
#include "runtime/numbers/compare.h"
#include "transforms/pass_manager.h"
#include "transforms/registry.h"
#include "transforms/simplify/rules/rule.h"

namespace weft {
namespace {

class RandomProgramsTest : public testing::Test {
 protected:
  Module After(const std::string& passes, Module module) {
    PassContext context = {.strict_fp = true};
    context.on_rewrite = [&](std::string_view pattern, std::string_view rule) {
      fired_.emplace(rule.empty() ? pattern : rule);
      return true;
    };
    EXPECT_EQ(RunPipeline(*ParsePipeline(passes, AllPasses()), module, context,
                          {.verify_each = true}),
              absl::OkStatus());
    return module;
  }

  void Check(std::string (*generate)(Dice&), int programs,
             const std::vector<std::string>& pipelines) {
    int runs = 0;
    for (int seed = 0; seed < programs && !HasFailure(); ++seed) {
      Dice dice(seed);
      const std::string text = generate(dice);
      SCOPED_TRACE(text);
      const Module source = ParseOrDie(text);
      ASSERT_EQ(Verify(source), absl::OkStatus());
      for (const std::string& passes : pipelines) {
        SCOPED_TRACE(passes);
        const Module changed = After(passes, source);
        if (HasFailure()) return;
        if (passes == "simplify") {
          ASSERT_EQ(Print(After(passes, changed)), Print(changed));
        }
        runs += Compare(source, changed, seed);
      }
    }
    EXPECT_GT(runs, programs * pipelines.size()) << "most programs should run";
  }

  static int Compare(const Module& source, const Module& changed, int seed) {
    int runs = 0;
    for (const TrialRecipe& recipe : QuickRecipes(seed)) {
      const std::vector<Value> args =
          *TrialInputs(source.Find("main")->params(), recipe);
      const absl::StatusOr<Value> expected = Interpret(source, "main", args);
      if (!expected.ok()) continue;
      ++runs;
      const absl::StatusOr<Value> actual = Interpret(changed, "main", args);
      EXPECT_EQ(
          actual.ok() ? CompareValues(*actual, *expected, {}) : actual.status(),
          absl::OkStatus())
          << "seed " << seed << ", " << TrialDataName(recipe.data) << "\n"
          << Print(changed);
    }
    return runs;
  }

  std::set<std::string, std::less<>> fired_;
};

int Programs(int usual) {
  const char* const more = std::getenv("WEFT_RANDOM_PROGRAMS");
  return more != nullptr ? std::stoi(more) : usual / kSlowdown;
}

TEST_F(RandomProgramsTest, KernelsKeepTheirResults) {
  Check(RandomKernel, Programs(4000),
        {"simplify", "canonicalize", "cse",
         "inline, simplify-indices, simplify"});
  if (HasFailure() || kSlowdown > 1) return;
  for (const Rule& rule : AllRules()) {
    EXPECT_TRUE(fired_.contains(rule.from)) << rule.from << " never fired";
  }
}

TEST_F(RandomProgramsTest, EachPartOfTheSimplifierStandsAlone) {
  std::vector<std::string> parts;
  for (const Pass& pass : AllPasses()) {
    if (pass.name.starts_with("simplify-")) parts.emplace_back(pass.name);
  }
  Check(RandomKernel, Programs(150), parts);
}

TEST_F(RandomProgramsTest, GraphsKeepTheirResults) {
  Check(RandomGraph, Programs(150),
        {"simplify", "canonicalize", "canonicalize-bindings, cse, dce",
         "lift-functions, inline, canonicalize",
         "inline, fold-constants, cse, fuse-ops, lower-ops"});
}

}  // namespace

}  // namespace weft
