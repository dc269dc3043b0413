#include "checking/fuzz/fuzzer.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "checking/fuzz/random_graph.h"
#include "checking/fuzz/random_kernel.h"
#include "checking/fuzz/random_loops.h"
#include "checking/fuzz/random_narrow.h"
#include "checking/fuzz/random_network.h"
#include "checking/fuzz/random_schedule.h"
#include "checking/reduce/reduce.h"
#include "driver/load.h"
#include "ir/structural.h"
#include "ir/text/printer.h"
#include "transforms/registry.h"
#include "transforms/simplify/rules/rule.h"

namespace weft {
namespace {

// These change nothing by design, so are not counted.
constexpr std::array kReports = {"check-dependences", "check-regions",
                                 "list-loops", "op-stats"};

constexpr std::array kScalarPasses = {"simplify",
                                      "simplify",
                                      "simplify",
                                      "simplify",
                                      "canonicalize",
                                      "cse",
                                      "dce",
                                      "inline",
                                      "simplify-arithmetic",
                                      "simplify-branches",
                                      "simplify-casts",
                                      "simplify-indices",
                                      "simplify-logic",
                                      "simplify-loops",
                                      "simplify-sequences",
                                      "simplify-subscripts",
                                      "simplify-vectors",
                                      "check-bounds",
                                      "convert-to-cfg"};
constexpr std::array kLoopPasses = {
    "tile",
    "tile(sizes=[2, 3])",
    "tile(sizes=[4])",
    "interchange",
    "interchange(order=[1, 0])",
    "distribute",
    "fuse-loops",
    "unroll",
    "unroll(factor=3)",
    "unroll-and-jam(factor=2)",
    "promote-single-iteration",
    "hoist",
    "forward-stores",
    "mark-parallel",
    "mark-parallel, check-parallel",
    "generate-dma(capacity=256)",
    "generate-dma(capacity=128, double_buffer=1), lower-dma",
    "vectorize(width=4)",
    "vectorize(width=[2, 3])",
    "vectorize(width=[4, 1]), lower-vector-transfers",
    "raise-loops",
    "raise-loops, schedule",
    "raise-loops, schedule-grid(items=8)",
    "mark-parallel, bind-to-grid(items=4)",
    "lower-affine",
    "flatten-storage",
    "generate-dma(capacity=256), lower-dma, flatten-storage",
    "check-dependences",
    "check-regions",
    "op-stats"};
constexpr std::array kGraphPasses = {
    "simplify",
    "canonicalize",
    "canonicalize-bindings",
    "canonicalize-graph",
    "cse",
    "dce",
    "inline",
    "lift-functions",
    "decompose-ops",
    "recognize-ops",
    "decompose-ops, fold-small-constants, fold-scales",
    "choose-layout",
    "fold-constants",
    "fold-small-constants",
    "fuse-ops",
    "hoist-slices",
    "lower-ops, size-tasks, check-parallel",
    "use-aliases, lower-ops, plan-memory",
    "lower-ops",
    "parallelize-ops(items=4)",
    "lower-ops, fuse-rows",
    "lower-ops, plan-memory",
    "lower-ops, schedule-grid(items=16), split-constant-stages",
    "lower-ops, fuse-rows(whole=1), schedule-grid, split-constant-stages",
    "lower-ops, schedule, split-constant-stages",
    "op-stats"};

struct Case {
  std::string text;
  std::vector<std::string> passes;
  bool strict_fp = true;
  std::vector<TrialRecipe> recipes;
};

// A network gets ordinary data and empty tensors, then three kinds of data that
// are hard on floats. One of those has a long axis.
std::vector<TrialRecipe> NetworkRecipes(Dice& dice) {
  using enum TrialData;
  const auto hard = [&](std::vector<int64_t> sizes) {
    return TrialRecipe{
        .sizes = std::move(sizes),
        .data = dice.Pick({kMask, kZeroRegions, kOutliers, kLargeMean, kTiny,
                           kPatchwork, kNonFinite, kBoundaries}),
        .seed = dice.Bits()};
  };
  std::vector<int64_t> one_empty = {2, 2, 2};
  one_empty[dice.Below(3)] = 0;
  std::vector<int64_t> one_long = {1, 1, 1};
  one_long[dice.Below(3)] = dice.Between(250, 1100);
  return {{.seed = dice.Bits()},
          {.sizes = one_empty},
          hard({dice.Between(1, 3), dice.Between(1, 9), dice.Between(1, 17)}),
          hard({dice.Pick({1, 8}), dice.Pick({8, 16}), dice.Pick({8, 16})}),
          hard(one_long)};
}

// The steps are drawn on the program itself, since most are refused.
Case CaseWithSchedule(Dice& dice, const CompileOptions& options) {
  Case made = {.text = "",
               .passes = {},
               .strict_fp = dice.OneIn(3),
               .recipes = QuickRecipes(dice.Bits())};
  const int kind = dice.Below(8);
  if (kind < 6) {
    made.text = kind < 3   ? RandomStages(dice)
                : kind < 5 ? RandomLoops(dice)
                           : RandomKernel(dice);
  } else {
    made.text = kind == 6 ? RandomNetwork(dice) : RandomNarrowNetwork(dice);
    made.recipes = NetworkRecipes(dice);
  }
  absl::StatusOr<Module> module = LoadText(made.text, "generated");
  const absl::StatusOr<PassContext> context = MakePassContext(options);
  // Strict floats may give other kernels, so a network is lowered beforehand.
  const Pipeline lowering =
      *ParsePipeline(kind < 6 ? ""
                              : "widen-floats, use-integers, decompose-ops, "
                                "choose-layout, fuse-ops, lower-ops",
                     AllPasses());
  std::string passes;
  if (module.ok() && context.ok() &&
      RunPipeline(lowering, *module, *context).ok()) {
    made.text = Print(*module);
    passes = RandomSchedule(dice, *module, *context,
                            options.target != Target::kOpenCl);
  }
  made.passes.push_back(passes.empty() ? "schedule" : passes);
  return made;
}

Case CaseWithLayers(Dice& dice) {
  return {.text = RandomConvolutions(dice),
          .passes = {"choose-layout, dce, fuse-ops, lower-ops, check-bounds, "
                     "fuse-layers"},
          .strict_fp = dice.OneIn(2),
          .recipes = NetworkRecipes(dice)};
}

Case RandomCase(Dice& dice) {
  Case made;
  made.recipes = QuickRecipes(dice.Bits());
  const auto add = [&](const auto& choices, int least, int most) {
    for (int left = dice.Between(least, most); left > 0; --left)
      made.passes.emplace_back(dice.Pick(choices));
  };
  const int kind = dice.Below(19);
  // Networks are where the float freedoms are taken.
  made.strict_fp = kind < 15 ? !dice.OneIn(4) : dice.OneIn(4);
  if (kind < 10) {
    made.text = RandomKernel(dice);
    add(kScalarPasses, 1, 2);
    add(kLoopPasses, 0, 2);
    add(kScalarPasses, 0, 1);
  } else if (kind < 13) {
    made.text = RandomLoops(dice);
    add(kLoopPasses, 1, 3);
    add(kScalarPasses, 0, 1);
  } else if (kind > 16) {
    made.text = RandomNarrowNetwork(dice);
    made.recipes = NetworkRecipes(dice);
    if (dice.OneIn(2)) made.passes.emplace_back("widen-floats");
    made.passes.emplace_back("use-integers");
    add(kGraphPasses, 0, 2);
  } else if (kind == 16) {
    made.text = RandomTransformer(dice);
    made.recipes = NetworkRecipes(dice);
    if (dice.OneIn(2)) made.passes.emplace_back("recognize-ops");
    made.passes.emplace_back("decompose-ops, fuse-ops, lower-ops, fuse-rows");
    if (dice.OneIn(2)) made.passes.emplace_back("raise-loops, schedule");
  } else {
    made.text = kind < 15 ? RandomGraph(dice) : RandomNetwork(dice);
    if (kind == 15) made.recipes = NetworkRecipes(dice);
    if (made.text.find("[n, ") != std::string::npos && dice.OneIn(8))
      made.passes.emplace_back("bind-symbols(n=5)");
    if (!made.strict_fp) made.passes.emplace_back("decompose-ops, fold-scales");
    add(kGraphPasses, 1, 4);
    add(kLoopPasses, 0, 1);
  }
  return made;
}

std::optional<Finding> CheckRoundTrip(const Module& module) {
  const std::string text = Print(module);
  const absl::StatusOr<Module> reread = LoadText(text, "printed");
  if (reread.ok() && StructuralEqual(module, *reread)) return std::nullopt;
  return Finding{absl::StrCat("the printed module does not parse back equal: ",
                              reread.status().message(), "\n"),
                 text};
}

Finding Reduced(const Module& module, const Mismatch& found,
                ValidationOptions options) {
  options.on_rewrite = nullptr;
  options.narrows = false;
  const Module small = Shrink(module, "main", [&](const Module& candidate) {
    const absl::StatusOr<ValidationReport> report =
        Validate(candidate, options);
    return report.ok() && report->mismatch &&
           report->mismatch->pass == found.pass;
  });
  options.narrows = true;
  const absl::StatusOr<ValidationReport> report = Validate(small, options);
  const Mismatch mismatch =
      report.ok() ? report->mismatch.value_or(found) : found;
  return {Explain(mismatch), Reproducer(mismatch)};
}

}  // namespace

Fuzzer::Fuzzer(CompileOptions options, int compile_every)
    : options_(std::move(options)), compile_every_(compile_every) {
  for (const Pass& pass : AllPasses()) {
    if (std::ranges::count(kReports, pass.name) == 0)
      counts_.passes.emplace(pass.name, 0);
  }
  for (const Rule& rule : AllRules()) counts_.rules.emplace(rule.from, 0);
}

std::optional<Finding> Fuzzer::Try(uint64_t seed) {
  // Every eighth seed is for a schedule, and the others count on without a gap.
  const bool has_schedule = seed % 8 == 7;
  Dice dice(has_schedule ? seed : seed - (seed / 8));
  Case made = has_schedule      ? CaseWithSchedule(dice, options_)
              : seed % 199 == 5 ? CaseWithLayers(dice)
                                : RandomCase(dice);
  const bool compiles =
      dice.OneIn(compile_every_) && options_.target != Target::kInterp;
  if (compiles) {
    CompileOptions options = options_;
    options.optimize = !dice.OneIn(4);
    options.opencl.forces_gpu_schedule |=
        options.target == Target::kOpenCl && dice.OneIn(2);
    made.passes.push_back(PassesTo(Stage::kCfg, options).value_or(""));
  }
  const std::string passes = absl::StrJoin(made.passes, ", ");
  const auto unreduced = [&](const absl::Status& error) {
    return Finding{absl::StrCat(error.message(), "\n"),
                   absl::StrCat("// passes: ", passes, "\n", made.text)};
  };
  const absl::StatusOr<Module> module = LoadText(made.text, "generated");
  if (!module.ok()) return unreduced(module.status());

  ValidationOptions options = {.pipeline = *ParsePipeline(passes, AllPasses()),
                               .has_back_end = compiles,
                               .compile = options_,
                               .entries = {"main"},
                               .recipes = made.recipes,
                               .max_steps = 100'000,
                               .compiles_large_calls = false,
                               .narrows = false};
  options.compile.strict_fp |= made.strict_fp;
  options.on_rewrite = [&](std::string_view pattern, std::string_view rule) {
    ++counts_.rules[std::string(rule.empty() ? pattern : rule)];
    return true;
  };
  const absl::StatusOr<ValidationReport> report = Validate(*module, options);
  if (!report.ok()) return unreduced(report.status());
  Count(options, *report);
  if (report->mismatch) return Reduced(*module, *report->mismatch, options);
  return CheckRoundTrip(report->stages[dice.Below(report->stages.size())]);
}

void Fuzzer::Count(const ValidationOptions& options,
                   const ValidationReport& report) {
  bool is_changed = false;
  for (size_t i = 1; i < report.stages.size(); ++i) {
    if (StructuralEqual(report.stages[i - 1], report.stages[i])) continue;
    ++counts_.passes[std::string(options.pipeline[i - 1].pass.name)];
    is_changed = true;
  }
  ++counts_.programs;
  counts_.ran += report.calls > 0 ? 1 : 0;
  counts_.changed += is_changed ? 1 : 0;
  counts_.compiled += options.has_back_end && report.calls > 0 ? 1 : 0;
}

std::string Fuzzer::Summary(bool lists_rules) const {
  std::string text;
  const auto list = [&](const char* what, const auto& counts, bool lists_all) {
    size_t fired = 0;
    for (const auto& [name, count] : counts) {
      fired += count > 0 ? 1 : 0;
      if (lists_all || count == 0)
        absl::StrAppendFormat(&text, "%10d  %s %s\n", count, what, name);
    }
    return absl::StrCat(fired, " of ", counts.size());
  };
  const std::string rules = list("rule", counts_.rules, lists_rules);
  const std::string passes = list("pass", counts_.passes, true);
  return absl::StrCat(
      text, passes, " passes and ", rules, " rules and patterns fired\n",
      counts_.programs, " programs: ", counts_.ran, " ran without error, ",
      counts_.changed, " were changed, ", counts_.compiled, " were compiled\n");
}

}  // namespace weft
