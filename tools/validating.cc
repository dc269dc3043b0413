#include "tools/validating.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"
#include "transforms/registry.h"

namespace weft {

ValidationOptions ValidationOfCompiling(const Invocation& invocation,
                                        Stage stage) {
  if (invocation.options.target == Target::kInterp &&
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

absl::Status ValidateAndReport(const Module& module, ValidationOptions options,
                               const Invocation& invocation, Console& console) {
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
