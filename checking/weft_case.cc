#include "checking/weft_case.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "analysis/expanded_size.h"
#include "checking/directives.h"
#include "checking/warps/count_warps.h"
#include "checking/warps/report.h"
#include "driver/inputs/inputs.h"
#include "driver/inputs/literal_value.h"
#include "driver/load.h"
#include "driver/target_names.h"
#include "ir/text/printer.h"
#include "runtime/status_macros.h"
#include "runtime/value_text.h"

namespace weft {
namespace {

using enum RunDirective::Expects;

// An error without its place and source line, which may quote any text.
std::string_view BareMessage(const absl::Status& error, std::string_view file) {
  std::string_view text = error.message();
  if (!text.starts_with(file)) return text;
  const size_t begin = text.find_first_not_of(":0123456789", file.size());
  text.remove_prefix(std::min(begin, text.size()));
  // The interpreter's trail may follow the caret.
  const size_t caret = text.ends_with('^') ? text.size() : text.rfind("^\n");
  if (caret == std::string_view::npos) return text;
  text = text.substr(0, text.rfind('\n', caret));
  return text.substr(0, text.rfind('\n'));
}

absl::Status CheckRoundTrip(const Module& module, std::string_view name) {
  const absl::StatusOr<Module> reread =
      LoadText(Print(module), absl::StrCat(name, " as printed"));
  if (reread.ok() && StructuralEqual(module, *reread)) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat("the printed module does not parse back equal",
                   reread.ok() ? "" : ": ", reread.status().message()));
}

// The parameters of the function that a directive calls.
absl::StatusOr<List<Var>> ParamsFor(const auto& call, const Module& module) {
  const Function* function = module.Find(call.entry);
  if (function == nullptr) {
    return ErrorAt(call.span, "there is no function @", call.entry);
  }
  const List<Var> params = function->params();
  if (call.args.size() != params.size()) {
    return ErrorAt(call.span, "@", call.entry, " takes ", params.size(),
                   params.size() == 1 ? " argument" : " arguments",
                   ", but is given ", call.args.size());
  }
  return params;
}

// A type stands for a seeded tensor, and with no arguments they all are seeded.
absl::StatusOr<std::vector<Value>> ArgumentsFor(const WarpsDirective& call,
                                                const Module& module) {
  if (const Function* function = module.Find(call.entry);
      function != nullptr && call.args.empty())
    return BuildArguments(function->params(), {}, MissingInputs::kSeed);
  WEFT_ASSIGN_OR_RETURN(const List<Var> params, ParamsFor(call, module));
  WEFT_ASSIGN_OR_RETURN(std::vector<Value> args,
                        LiteralArguments(call.args, params));
  for (size_t i = 0; i < params.size(); ++i) {
    if (call.args[i].form != Literal::Form::kType) continue;
    WEFT_ASSIGN_OR_RETURN(
        const std::vector<Value> seeded,
        BuildArguments(params.subspan(i, 1),
                       {NamedInput{params[i].name(), call.args[i].text}},
                       MissingInputs::kSeed));
    args[i] = seeded[0];
  }
  return args;
}

// The figures depend on none of the options that shape the code.
absl::Status CheckWarps(const WarpsDirective& directive, const Module& module,
                        const CompileOptions& given) {
  CompileOptions options;
  options.threads = given.threads;
  options.interpreter.max_steps = given.interpreter.max_steps;
  options.opencl.device = warps::kDefaultDevice;
  const absl::StatusOr<std::vector<Value>> args =
      ArgumentsFor(directive, module);
  if (!args.ok()) return Locate(args.status(), directive.span);
  WEFT_ASSIGN_OR_RETURN(
      const std::vector<warps::KernelCounts> kernels,
      warps::CountWarps(module, directive.entry, *args, options, /*sample=*/0));
  const warps::Totals totals = warps::TotalsOf(kernels);
  for (const auto& [span, figure, least, most] : directive.bounds) {
    const double value = figure->of(totals);
    if (value >= least && value <= most) continue;
    const absl::Status error =
        ErrorAt(span, "`", std::string(figure->name), "` is ", value);
    return absl::Status(error.code(), absl::StrCat(error.message(), "\n",
                                                   warps::WarpTable(kernels)));
  }
  return absl::OkStatus();
}

struct TestCall {
  const RunDirective* run;
  std::vector<Value> args;
};

class FileChecker {
 public:
  FileChecker(std::string_view name, const Module& module,
              std::vector<Target> targets, CompileOptions options)
      : name_(name),
        module_(module),
        targets_(std::move(targets)),
        options_(std::move(options)) {}

  absl::Status Check(const Directives& directives) {
    tolerance_ = directives.tolerance;
    WEFT_RETURN_IF_ERROR(GroupCalls(directives.runs));
    WEFT_RETURN_IF_ERROR(CheckUnder(PassesDirective()));
    for (const PassesDirective& passes : directives.pipelines) {
      WEFT_RETURN_IF_ERROR(CheckTexts(passes));
      WEFT_RETURN_IF_ERROR(CheckUnder(passes));
    }
    if (std::ranges::count(targets_, Target::kInterp) > 0) {
      for (const WarpsDirective& each : directives.warps)
        WEFT_RETURN_IF_ERROR(CheckWarps(each, module_, options_));
    }
    return refusal_;
  }

 private:
  using CallsByEntry = std::map<std::string, std::vector<TestCall>>;

  absl::Status GroupCalls(List<RunDirective> runs) {
    std::set<std::string> exact_entries;
    for (const RunDirective& run : runs) {
      if (run.expects == kExactly) exact_entries.insert(run.entry);
    }
    for (const RunDirective& run : runs) {
      WEFT_ASSIGN_OR_RETURN(const List<Var> params, ParamsFor(run, module_));
      WEFT_ASSIGN_OR_RETURN(std::vector<Value> args,
                            LiteralArguments(run.args, params));
      // A failure holds either way, so it shares whichever is compiled anyway.
      const bool is_strict =
          options_.strict_fp ||
          (run.expects != kApproximately && exact_entries.contains(run.entry));
      calls_[is_strict][run.entry].push_back({&run, std::move(args)});
    }
    if (runs.empty()) calls_.try_emplace(options_.strict_fp);
    return absl::OkStatus();
  }

  absl::Status CheckTexts(const PassesDirective& passes) const {
    if (passes.texts.empty()) return absl::OkStatus();
    std::string output;
    CompileOptions options = options_;
    options.on_remark = [&](Span /*span*/, std::string_view remark) {
      absl::StrAppend(&output, "remark: ", remark, "\n");
    };
    options.on_report = [&](std::string_view report) {
      absl::StrAppend(&output, report, "\n");
    };
    WEFT_ASSIGN_OR_RETURN(const Module module,
                          Transform(passes.pipeline, options));
    output += Print(module);
    for (const TextDirective& each : passes.texts) {
      if (absl::StrContains(output, each.text) == each.is_wanted) continue;
      return ErrorAt(each.span, "`", passes.text, "` gave\n", output, "which ",
                     each.is_wanted ? "lacks" : "has", " this text");
    }
    return absl::OkStatus();
  }

  absl::Status CheckUnder(const PassesDirective& passes) {
    CompileOptions options = options_;
    const std::string after =
        passes.text.empty() ? "" : absl::StrCat(", after `", passes.text, "`");
    for (const auto& [is_strict, entries] : calls_) {
      options.strict_fp = is_strict;
      const absl::StatusOr<Module> module = Transform(passes.pipeline, options);
      if (entries.empty()) {
        WEFT_RETURN_IF_ERROR(SetAsideRefusal(WithContext(
            module.status(), absl::StrCat("in `", passes.text, "`"))));
      }
      for (const Target target : targets_) {
        options.target = target;
        const std::string where =
            absl::StrCat("on ", TargetName(target), after);
        for (const auto& [entry, calls] : entries) {
          WEFT_RETURN_IF_ERROR(
              CheckCalls(module, entry, calls, options, where));
        }
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Module> Transform(const Pipeline& pipeline,
                                   CompileOptions options) const {
    Module module = module_;
    if (pipeline.empty()) return module;
    WEFT_ASSIGN_OR_RETURN(const PassContext context, MakePassContext(options));
    options.pipeline.verify_each = true;
    WEFT_RETURN_IF_ERROR(
        RunPipeline(pipeline, module, context, options.pipeline));
    WEFT_RETURN_IF_ERROR(CheckRoundTrip(module, name_));
    return module;
  }

  // An error from a pass or from compiling counts as the outcome of every call.
  absl::Status CheckCalls(const absl::StatusOr<Module>& module,
                          const std::string& entry, List<TestCall> calls,
                          const CompileOptions& options,
                          std::string_view where) {
    const absl::StatusOr<std::unique_ptr<Executable>> executable =
        module.ok() ? Compile(*module, entry, options) : module.status();
    for (const TestCall& call : calls) {
      const absl::Status verdict =
          Judge(call, executable.ok() ? (*executable)->Run(call.args)
                                      : executable.status());
      WEFT_RETURN_IF_ERROR(SetAsideRefusal(WithContext(verdict, where)));
    }
    return absl::OkStatus();
  }

  absl::Status Judge(const TestCall& call,
                     const absl::StatusOr<Value>& outcome) const {
    const RunDirective& run = *call.run;
    const absl::Status& error = outcome.status();
    if (run.expects == kFailure && !error.ok() && !absl::IsInternal(error) &&
        BareMessage(error, name_).find(run.expected.text) !=
            std::string::npos) {
      return absl::OkStatus();
    }
    if (absl::IsUnimplemented(error)) return error;
    if (!error.ok()) {
      return absl::InvalidArgumentError(absl::StrCat(
          run.span.Location(), ": the call failed",
          run.expects == kFailure
              ? absl::StrCat(", but not with \"", run.expected.text, "\"")
              : "",
          ":\n", error.message()));
    }
    if (run.expects == kFailure) {
      return ErrorAt(run.expected.span, "expected an error, but got ",
                     FormatValue(*outcome, /*max_elements=*/32));
    }
    // The literal takes the actual dtypes, so those need a check of their own.
    const Function& function = *module_.Find(run.entry);
    if (!function.is_kernel() &&
        !SymbolBindings().Fits(*outcome, function.result())) {
      return ErrorAt(run.span, "the result is ", FormatValueType(*outcome),
                     ", but is declared ", Print(function.result()));
    }
    return CompareWithLiteral(
        *outcome, run.expected,
        run.expects == kExactly ? Tolerance() : tolerance_);
  }

  // A refusal must not hide a later failure.
  absl::Status SetAsideRefusal(const absl::Status& status) {
    if (!absl::IsUnimplemented(status)) return status;
    refusal_.Update(status);
    return absl::OkStatus();
  }

  std::string_view name_;
  const Module& module_;
  std::vector<Target> targets_;
  CompileOptions options_;
  std::map<bool, CallsByEntry> calls_;  // By whether floats are strict.
  Tolerance tolerance_;
  absl::Status refusal_;
};

}  // namespace

absl::StatusOr<int> CheckWeftText(std::string_view text, std::string_view name,
                                  List<Target> targets,
                                  const CompileOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const Module module, LoadText(text, name));
  WEFT_ASSIGN_OR_RETURN(const Directives directives,
                        ParseDirectives(text, name));
  if (module.size() == 0) {
    return absl::InvalidArgumentError("nothing to check: it has no function");
  }
  WEFT_RETURN_IF_ERROR(CheckRoundTrip(module, name));
  const size_t calls = directives.runs.size() + directives.warps.size();
  if (calls > 0) WEFT_RETURN_IF_ERROR(CheckExpandedSize(module));

  std::vector<Target> chosen(targets.begin(), targets.end());
  std::erase_if(chosen, [&](Target target) {
    return directives.targets &&
           std::ranges::count(*directives.targets, target) == 0;
  });
  if (chosen.empty()) {
    return absl::UnimplementedError(
        "its `// targets:` line has none of the targets being checked");
  }
  WEFT_RETURN_IF_ERROR(
      FileChecker(name, module, std::move(chosen), options).Check(directives));
  return static_cast<int>(calls);
}

}  // namespace weft
