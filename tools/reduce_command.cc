// `weft reduce`.

#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "analysis/expanded_size.h"
#include "checking/reduce/reduce.h"
#include "driver/file_extension.h"
#include "driver/inputs/inputs.h"
#include "driver/load.h"
#include "ir/text/printer.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"
#include "tools/commands.h"
#include "tools/test_command.h"
#include "tools/validating.h"

namespace weft {
namespace {

// The `// run:` and `// passes:` lines, which `weft check` needs in a candidate
// too.
std::string DirectivesOf(const std::string& path) {
  std::string kept;
  const std::string text =
      HasExtension(path, ".weft") ? ReadFile(path).value_or("") : "";
  for (const std::string& line : std::vector<std::string>(
           absl::StrSplit(text, absl::ByAnyChar("\r\n")))) {
    for (const char* directive :
         {"// run:", "// passes:", "// targets:", "// tolerance:"}) {
      if (const size_t at = line.find(directive); at != std::string::npos)
        absl::StrAppend(&kept, line.substr(at), "\n");
    }
  }
  return kept;
}

// A pass in Python may raise on a candidate that lacks what it looks for. That
// candidate does not show the fault.
absl::StatusOr<ValidationReport> ValidateCandidate(
    const Module& candidate, const ValidationOptions& options) {
  try {
    return Validate(candidate, options);
  } catch (const std::exception& error) {
    return absl::UnknownError(error.what());
  }
}

class Reducer {
 public:
  Reducer(const Invocation& invocation, Console& console, std::string entry)
      : invocation_(invocation), console_(console), entry_(std::move(entry)) {}

  absl::StatusOr<std::string> ByCommand(const Module& module) {
    WEFT_ASSIGN_OR_RETURN(
        const TestCommand command,
        TestCommand::Make(invocation_.test, invocation_.match));
    const std::string header = DirectivesOf(invocation_.source.path);
    WEFT_ASSIGN_OR_RETURN(const bool fails,
                          command.Fails(header + Print(module)));
    if (!fails)
      return absl::FailedPreconditionError(
          "there is nothing to reduce: the test does not fail on this program");
    return header + Print(Run(module, [&](const Module& candidate) {
             return command.Fails(header + Print(candidate)).value_or(false);
           }));
  }

  absl::StatusOr<std::string> ByValidation(const Module& module) {
    ValidationOptions options = ValidationOfCompiling(invocation_, Stage::kCfg);
    if (!invocation_.passes.empty())
      options = {.pipeline = invocation_.passes,
                 .compile = invocation_.options};
    options.entries = {entry_};
    options.tolerance = invocation_.lossy_tolerance;
    options.narrows = false;
    if (!invocation_.inputs.empty()) {
      WEFT_ASSIGN_OR_RETURN(
          options.args,
          ArgumentsToValidateOn(*module.Find(entry_), invocation_));
    }
    WEFT_ASSIGN_OR_RETURN(const ValidationReport first,
                          Validate(module, options));
    if (!first.mismatch) {
      return absl::FailedPreconditionError(absl::StrCat(
          "there is nothing to reduce: ",
          first.inconclusive.empty()
              ? "the program passes validation"
              : "validation is inconclusive: " + first.inconclusive));
    }
    Mismatch last = *first.mismatch;
    // An edit can make a loop endless, and compiled code has no step limit.
    options.compiles_large_calls = last.is_large;
    // Each large call takes seconds, so only the one that failed is repeated.
    if (last.is_large && first.recipe) options.recipes = {*first.recipe};
    const Module small = Run(module, [&](const Module& candidate) {
      const absl::StatusOr<ValidationReport> report =
          ValidateCandidate(candidate, options);
      if (!report.ok() || !report->mismatch ||
          report->mismatch->pass != last.pass)
        return false;
      last = *report->mismatch;
      return true;
    });
    // A call of one generated kernel comes with that kernel.
    if (last.entry != entry_ && !last.entry.empty()) return Reproducer(last);
    // All the passes up to the guilty one, on the source.
    last.input = small;
    for (size_t i = last.step; last.pass != kBackEnd && i-- > 1;)
      last.pass =
          absl::StrCat(StepText(options.pipeline[i - 1]), ", ", last.pass);
    return Reproducer(last);
  }

 private:
  Module Run(const Module& module,
             absl::FunctionRef<bool(const Module&)> still_fails) {
    int tried = 0;
    Module small = Shrink(module, entry_, [&](const Module& candidate) {
      console_.SetActivity(absl::StrCat("reducing: candidate ", ++tried));
      return still_fails(candidate);
    });
    console_.Note(absl::StrCat("tried ", tried, " candidates\n"));
    return small;
  }

  const Invocation& invocation_;
  Console& console_;
  std::string entry_;
};

}  // namespace

absl::Status ReduceCommand(const Invocation& invocation, Console& console) {
  WEFT_ASSIGN_OR_RETURN(LoadedEntry loaded, LoadEntry(invocation.source));
  Module& module = loaded.module;
  const std::string& entry = loaded.entry;
  WEFT_RETURN_IF_ERROR(CheckExpandedSize(module));
  Reducer reducer(invocation, console, entry);
  WEFT_ASSIGN_OR_RETURN(const std::string text,
                        invocation.test.empty() ? reducer.ByValidation(module)
                                                : reducer.ByCommand(module));
  console.Print(text);
  return absl::OkStatus();
}

}  // namespace weft
