#include "tools/validating.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "checking/trial_inputs.h"
#include "checking/weight_loss.h"
#include "driver/interface.h"
#include "driver/load.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"
#include "transforms/registry.h"

namespace weft {
namespace {

constexpr size_t kLayersToBlame = 5;
constexpr int64_t kMadeUpSize = 16;

absl::Status ReportWeightLoss(const Module& module,
                              const ValidationOptions& options,
                              Console& console) {
  console.SetActivity("measuring what the narrow weights lose");
  WEFT_ASSIGN_OR_RETURN(
      const std::string entry,
      ChooseEntry(module, options.entries.empty() ? "" : options.entries[0]));
  WEFT_ASSIGN_OR_RETURN(
      const std::vector<Value> args,
      options.args
          ? *options.args
          : TrialInputs(module.Find(entry)->params(),
                        {.sizes = {kMadeUpSize}, .has_binary_integers = true}));
  CompileOptions on_host;
  on_host.threads = options.compile.threads;
  on_host.weights = options.compile.weights;
  WEFT_ASSIGN_OR_RETURN(const WeightLoss loss,
                        MeasureWeightLoss(module, entry, args, on_host));
  console.Note(
      absl::StrCat("narrowed: ", loss.layers.size(), " weights, measured on ",
                   options.args ? "the given inputs"
                                : "made-up inputs; --input gives real ones",
                   "\n"));
  for (size_t i = 0; i < loss.outputs.size(); ++i)
    console.Note(absl::StrFormat("moved: output %d, by %.3g%% of its norm\n", i,
                                 loss.outputs[i] * 100));
  for (size_t i = 0; i < std::min(loss.layers.size(), kLayersToBlame); ++i)
    console.Note(absl::StrFormat("to blame: %.3g%% alone, %s\n",
                                 loss.layers[i].change * 100,
                                 loss.layers[i].place));
  return absl::OkStatus();
}

}  // namespace

ValidationOptions ValidationOfCompiling(const Invocation& invocation,
                                        Stage stage) {
  if (invocation.options.target == Target::kInterp &&
      invocation.options.passes == "default" &&
      invocation.command != Command::kCompile) {
    return {.pipeline = {}, .compile = invocation.options};
  }
  // A missing device is reported when the passes get their context.
  const std::string passes =
      PassesTo(stage, invocation.options).value_or(PassesTo(stage, false));
  return {.pipeline = *ParsePipeline(passes, AllPasses()),
          .has_back_end = stage >= Stage::kCfg,
          .compile = invocation.options};
}

absl::StatusOr<std::vector<Value>> ArgumentsToValidateOn(
    const Function& entry, const Invocation& invocation) {
  std::vector<NamedInput> inputs = invocation.inputs;
  if (DescribeInterface(entry).takes_seed)
    inputs.push_back({entry.params().back().name(),
                      absl::StrCat(invocation.random_seed.value_or(0))});
  return BuildArguments(entry.params(), inputs, MissingInputs::kRefuse);
}

absl::Status ValidateAndReport(const Module& module, ValidationOptions options,
                               const Invocation& invocation, Console& console) {
  if (options.compile.weights != WeightFormat::kAsStored)
    WEFT_RETURN_IF_ERROR(ReportWeightLoss(module, options, console));
  options.tolerance = invocation.lossy_tolerance;
  options.max_steps =
      std::min(options.max_steps, invocation.options.interpreter.max_steps);
  options.compile.pipeline.before_pass = [&](std::string_view activity) {
    console.SetActivity(activity);
  };
  WEFT_ASSIGN_OR_RETURN(const ValidationReport report,
                        Validate(module, options));
  if (report.mismatch) {
    console.Note(Explain(*report.mismatch));
    const std::string text = Reproducer(*report.mismatch);
    WEFT_RETURN_IF_ERROR(
        WriteFilesAtomically({{invocation.reproducer, {text}}}));
    return absl::FailedPreconditionError(
        absl::StrCat("`", report.mismatch->pass, "` is wrong; `weft check ",
                     invocation.reproducer, "` shows it again"));
  }
  console.Note(absl::StrCat("verified: the module after each of ",
                            options.pipeline.size(), " passes\n"));
  for (const std::string& line : report.compared)
    console.Note(absl::StrCat("compared: ", line, "\n"));
  for (const std::string& line : report.not_compared)
    console.Note(absl::StrCat("not compared: ", line, "\n"));
  if (report.inconclusive.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("validation is inconclusive: ", report.inconclusive));
}

}  // namespace weft
