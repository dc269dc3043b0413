#include "driver/validation/validate.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analysis/verifier.h"
#include "backends/llvm/machine_code.h"
#include "driver/trial_inputs.h"
#include "driver/validation/narrow.h"
#include "driver/validation/reference.h"
#include "driver/validation/tolerance.h"
#include "interp/interpreter.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/registry.h"

namespace weft {
namespace {

// A schedule pads small tiles, and so may take many more steps than its source.
constexpr int64_t kMostSlowdown = 32;
constexpr std::string_view kPlainLowering =
    "decompose-ops, lower-ops, lower-vector-transfers, lower-dma, check-bounds";

constexpr std::string_view kFailsItself = "the program itself fails: ";
constexpr std::string_view kNowFails = "the call now fails: ";
constexpr double kWidestUseful = 0.1;

bool MayNotEnd(const Module& module) {
  return std::ranges::any_of(module.entries(), [](const Module::Entry& entry) {
    return Contains<While>(entry.function) || Contains<Cfg>(entry.function);
  });
}

bool AreSame(const Module& a, const Module& b) {
  return std::ranges::equal(a.entries(), b.entries(), {},
                            &Module::Entry::function, &Module::Entry::function);
}

std::string FirstLine(const absl::Status& status) {
  const std::string text(status.message());
  return text.substr(0, text.find('\n'));
}

// One call, and what it must give.
struct Trial {
  std::string entry;
  std::vector<Value> args;
  ResultJudge judge;
  Value expected = {};
  bool is_large = false;
};

class Validator {
 public:
  Validator(const Module& module, const ValidationOptions& options,
            PassContext context, ValidationReport& report)
      : source_(module),
        options_(options),
        context_(std::move(context)),
        report_(report),
        compile_(options.compile) {
    if (compile_.target == Target::kInterp) compile_.target = Target::kCpu;
    compile_.strict_fp = context_.strict_fp;
    compile_.pipeline = {};
    compile_.on_remark = nullptr;
    compile_.on_report = nullptr;
    context_.on_remark = nullptr;
    context_.on_report = nullptr;
  }

  // With `only_small`, it leaves out large calls without a word.
  absl::Status Run(bool only_small) {
    only_small_ = only_small;
    WEFT_RETURN_IF_ERROR(RunPasses());
    for (const auto& [name, function] : source_.entries()) {
      const bool is_wanted =
          options_.entries.empty()
              ? !IsPrivate(function)
              : std::ranges::count(options_.entries, name) > 0;
      if (is_wanted && !report_.mismatch)
        WEFT_RETURN_IF_ERROR(CheckEntry(name, function));
    }
    return absl::OkStatus();
  }

  bool has_inexact_calls() const { return has_inexact_calls_; }
  std::vector<Module> TakeStages() { return std::move(stages_); }

 private:
  void Announce(std::string_view activity) const {
    if (options_.compile.pipeline.before_pass)
      options_.compile.pipeline.before_pass(
          absl::StrCat("validating: ", activity));
  }

  absl::Status RunPasses() {
    stages_ = {source_};
    PassContext counting = context_;
    counting.on_rewrite = options_.on_rewrite;
    for (const PipelineStep& step : options_.pipeline) {
      Announce(step.pass.name);
      Module module = stages_.back();
      WEFT_RETURN_IF_ERROR(step.pass.run(module, counting, step.options));
      const absl::Status status =
          AreSame(module, stages_.back()) ? absl::OkStatus() : Verify(module);
      stages_.push_back(std::move(module));
      if (status.ok()) continue;
      Accuse(stages_.size() - 1,
             absl::StrCat("the module does not verify: ", status.message()),
             nullptr);
      break;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<const Module*> Lowered(const std::string& entry) {
    if (!lowered_) {
      Module module = source_;
      internal::KeepOnlyEntry(module, entry);
      WEFT_RETURN_IF_ERROR(RunPipeline(
          *ParsePipeline(kPlainLowering, AllPasses()), module, context_));
      lowered_ = std::move(module);
    }
    return &*lowered_;
  }

  bool BindsSymbols() const {
    return std::ranges::any_of(options_.pipeline, [](const PipelineStep& step) {
      return step.pass.name == "bind-symbols";
    });
  }

  // That pass narrows what a function takes. No other may.
  List<Var> ParametersOf(const std::string& entry) const {
    const Function* const last =
        BindsSymbols() ? stages_.back().Find(entry) : nullptr;
    return (last != nullptr ? last : source_.Find(entry))->params();
  }

  absl::Status CheckEntry(const std::string& entry, const Function& function) {
    // The reasons why calls were left out, with their counts.
    std::map<std::string, int> left_out;
    int small = 0;
    int large = 0;
    std::string tolerance;
    compiled_ = nullptr;
    lowered_.reset();
    std::string first_error;
    for (const int number : options_.args ? std::vector{0} : options_.trials) {
      if (report_.mismatch) return absl::OkStatus();
      absl::StatusOr<std::vector<Value>> args =
          options_.args
              ? *options_.args
              : TrialInputs(ParametersOf(entry), number, options_.seed);
      if (function.purity() == Purity::kImpure)
        args = absl::FailedPreconditionError(
            "it is impure, and its effects would be repeated");
      if (!args.ok()) {
        ++left_out[FirstLine(args.status())];
        break;
      }
      const Module* lowered = &source_;
      if (!context_.strict_fp) {
        WEFT_ASSIGN_OR_RETURN(lowered, Lowered(entry));
      }
      Trial trial = {entry, *args,
                     ResultJudge(*lowered, *args, context_.strict_fp)};
      // No tolerance means anything beside an infinity. The strict run takes
      // these.
      if (!options_.args && !trial.judge.is_exact() && IsWildTrial(number))
        continue;
      // Compiled code has no step limit, so a made-up input must be sure to
      // end.
      const bool is_safe =
          options_.args || (!IsWildTrial(number) && !MayNotEnd(source_));
      WEFT_ASSIGN_OR_RETURN(
          std::string reason,
          Check(trial, /*may_be_large=*/large == 0 && is_safe));
      has_inexact_calls_ |= !trial.judge.is_exact() && !trial.is_large;
      // One such error is enough of a hint.
      if (reason.starts_with(kFailsItself) && first_error.empty())
        first_error = reason;
      if (reason.starts_with(kFailsItself)) reason = first_error;
      large += trial.is_large ? 1 : 0;
      small += reason.empty() && !trial.is_large ? 1 : 0;
      if (!reason.empty()) ++left_out[reason];
      if (reason.empty()) tolerance = trial.judge.Describe();
      if (reason.empty() && trial.judge.relative() > kWidestUseful) {
        ++left_out
            ["with relaxed floats, the tolerance is too wide to show much"];
      }
      if (large > 0 && function.symbols().vars().empty()) break;
    }
    if (small > 0) {
      report_.calls += small;
      report_.compared.push_back(absl::StrCat(
          "@", entry, " in full, on ",
          options_.args ? "the given inputs"
                        : absl::StrCat(small, " made-up inputs"),
          only_small_ ? " with strict floats" : "",
          ": the interpreter before and after each of ",
          options_.pipeline.size(), " passes",
          options_.has_back_end ? ", and the compiled code; " : "; ",
          tolerance));
    }
    for (const auto& [reason, count] : left_out) {
      report_.not_compared.push_back(absl::StrCat(
          "@", entry, count > 1 ? absl::StrCat(" on ", count, " inputs") : "",
          ": ", reason));
    }
    return absl::OkStatus();
  }

  // Gives the reason why it was not compared, or "".
  absl::StatusOr<std::string> Check(Trial& trial, bool may_be_large) {
    Announce("interpreting");
    absl::StatusOr<Value> expected = Interpret(
        source_, trial.entry, trial.args, {.max_steps = options_.max_steps});
    trial.is_large = absl::IsDeadlineExceeded(expected.status());
    if (trial.is_large) {
      if (!may_be_large || only_small_ || !options_.compiles_large_calls)
        return "it is too large to interpret";
      WEFT_ASSIGN_OR_RETURN(expected, RunReference(trial));
      if (report_.mismatch) return "";
    }
    if (absl::IsOutOfRange(expected.status()))
      return "`index` arithmetic overflows";
    if (!expected.ok())
      return absl::StrCat(kFailsItself, FirstLine(expected.status()));
    trial.expected = *std::move(expected);

    auto [stage, difference] =
        trial.is_large ? FindByBisection(trial) : FindInOrder(trial);
    if (difference.ok() && options_.has_back_end) {
      Announce("the compiled code");
      if (!compiled_) {
        WEFT_ASSIGN_OR_RETURN(
            compiled_, internal::Link(stages_.back(), trial.entry, compile_));
      }
      stage = stages_.size();
      difference = Judge(compiled_->Run(trial.args), trial);
    }
    if (difference.ok()) return "";
    if (!std::string(difference.message()).starts_with(kNowFails) &&
        IsIllConditioned(trial))
      return "rounding differently already changes its result by "
             "more than the tolerance";
    Accuse(stage, std::string(difference.message()), &trial);
    return "";
  }

  absl::StatusOr<absl::StatusOr<Value>> RunReference(const Trial& trial) {
    Announce("the unoptimised build");
    WEFT_ASSIGN_OR_RETURN(const Module* const lowered, Lowered(trial.entry));
    WEFT_ASSIGN_OR_RETURN(SampledRun run,
                          RunSampled(*lowered, trial.entry, trial.args,
                                     options_.max_steps, compile_));
    if (!run.wrong_kernel.empty()) {
      report_.mismatch = {.pass = std::string(kBackEnd),
                          .difference = run.difference,
                          .before = *lowered,
                          .function = run.wrong_kernel,
                          .span = lowered->Find(run.wrong_kernel)->span(),
                          .input = source_};
    } else if (run.result.ok()) {
      ++report_.calls;
      if (run.sampled + run.whole > 0) {
        report_.compared.push_back(
            absl::StrCat("@", trial.entry,
                         " by sample: the interpreter against the unoptimised "
                         "build, exactly, on ",
                         run.elements, " elements of ", run.sampled,
                         " kernel calls, and on all of ", run.whole, " more"));
      }
      report_.compared.push_back(absl::StrCat(
          "@", trial.entry,
          " in full: the unoptimised build against the result of the passes",
          options_.has_back_end ? ", and against the compiled code; " : "; ",
          trial.judge.Describe()));
      report_.not_compared.push_back(
          absl::StrCat("@", trial.entry,
                       " after each pass alone: it is too large to interpret"));
      if (run.unchecked > 0) {
        report_.not_compared.push_back(absl::StrCat(
            "the unoptimised build of ", run.unchecked,
            " calls of written kernels, which cannot be sampled. Unwritten "
            "reads and `index` overflow go unnoticed there"));
      }
    }
    return absl::StatusOr<absl::StatusOr<Value>>(absl::in_place,
                                                 std::move(run.result));
  }

  // A large call is compiled with no optimising pass, and with checks of its
  // own.
  absl::StatusOr<Value> Execute(const Module& module, const Trial& trial,
                                List<Value> args) const {
    if (!trial.is_large)
      return Interpret(module, trial.entry, args,
                       {.max_steps = options_.max_steps * kMostSlowdown});
    WEFT_ASSIGN_OR_RETURN(
        const std::unique_ptr<Executable> plain,
        internal::CompileWithPlainPasses(module, trial.entry, compile_));
    return plain->Run(args);
  }

  static absl::Status Judge(const absl::StatusOr<Value>& actual,
                            const Trial& trial) {
    if (actual.ok()) return trial.judge.Compare(*actual, trial.expected);
    return absl::FailedPreconditionError(
        absl::StrCat(kNowFails, actual.status().message()));
  }

  absl::Status Judge(const Module& module, const Trial& trial) const {
    return Judge(Execute(module, trial, trial.args), trial);
  }

  std::pair<size_t, absl::Status> FindInOrder(const Trial& trial) const {
    for (size_t stage = 1; stage < stages_.size(); ++stage) {
      if (AreSame(stages_[stage - 1], stages_[stage])) continue;
      if (absl::Status status = Judge(stages_[stage], trial); !status.ok())
        return {stage, std::move(status)};
    }
    return {};
  }

  std::pair<size_t, absl::Status> FindByBisection(const Trial& trial) const {
    Announce("the result of the passes");
    absl::Status first =
        stages_.size() > 1 ? Judge(stages_.back(), trial) : absl::OkStatus();
    if (first.ok()) return {};
    const size_t stage = Bisect(0, stages_.size() - 1, [&](size_t middle) {
      Announce(absl::StrCat("after ", options_.pipeline[middle - 1].pass.name));
      const absl::Status status = Judge(stages_[middle], trial);
      if (!status.ok()) first = status;
      return !status.ok();
    });
    return {stage, first};
  }

  bool IsIllConditioned(const Trial& trial) const {
    if (trial.judge.is_exact() || !lowered_) return false;
    for (int seed = 1; seed <= (trial.is_large ? 1 : 16); ++seed) {
      std::vector<Value> args;
      for (const Value& arg : trial.args)
        args.push_back(Perturbed(arg, 4 * seed * trial.judge.epsilon(), seed));
      const absl::StatusOr<Value> moved =
          Execute(WithRoundingNoise(*lowered_, seed), trial, args);
      // A smooth result may move in proportion.
      Tolerance tolerance = trial.judge.ToleranceFor(trial.expected);
      tolerance = {.rtol = tolerance.rtol * seed,
                   .atol = tolerance.atol * seed};
      if (!moved.ok() || !CompareValues(*moved, trial.expected, tolerance).ok())
        return true;
    }
    return false;
  }

  // One past the last stage is the back end's.
  void Accuse(size_t stage, std::string difference, const Trial* trial) {
    const bool is_pass = stage < stages_.size();
    Mismatch& mismatch = report_.mismatch.emplace();
    mismatch.pass = is_pass ? StepText(options_.pipeline[stage - 1])
                            : std::string(kBackEnd);
    mismatch.step = stage;
    mismatch.difference = std::move(difference);
    mismatch.before = stages_[stage - 1];
    mismatch.input = is_pass ? mismatch.before : source_;
    if (trial != nullptr) {
      mismatch.entry = trial->entry;
      mismatch.args = trial->args;
      mismatch.expected = trial->expected;
      mismatch.tolerance = trial->judge.ToleranceFor(trial->expected);
      mismatch.is_large = trial->is_large;
    }
    if (!is_pass) {
      mismatch.function = trial->entry;
      mismatch.span = source_.Find(trial->entry)->span();
      return;
    }
    mismatch.after = stages_[stage];
    if (!options_.narrows) return;
    Announce("narrowing the fault");
    Narrow(mismatch, options_.pipeline[stage - 1], context_,
           [&](const Module& module) {
             return trial != nullptr ? Judge(module, *trial) : absl::OkStatus();
           });
  }

  const Module& source_;
  const ValidationOptions& options_;
  PassContext context_;
  ValidationReport& report_;
  CompileOptions compile_;
  std::vector<Module> stages_;
  std::optional<Module> lowered_;
  std::unique_ptr<Executable> compiled_;
  bool only_small_ = false;
  bool has_inexact_calls_ = false;
};

}  // namespace

absl::StatusOr<ValidationReport> Validate(const Module& module,
                                          const ValidationOptions& options) {
  WEFT_ASSIGN_OR_RETURN(PassContext context, MakePassContext(options.compile));
  if (const absl::Status runs = CheckHostRunsCodeFor(options.compile.cpu);
      options.has_back_end && !runs.ok())
    return absl::InvalidArgumentError(absl::StrCat(
        "validating runs the code, and cannot here: ", runs.message()));
  ValidationReport report;
  Validator validator(module, options, context, report);
  WEFT_RETURN_IF_ERROR(validator.Run(/*only_small=*/false));
  report.stages = validator.TakeStages();
  if (report.mismatch || !validator.has_inexact_calls()) return report;
  // A tolerance hides small faults, which the same passes without it show.
  context.strict_fp = true;
  WEFT_RETURN_IF_ERROR(
      Validator(module, options, context, report).Run(/*only_small=*/true));
  return report;
}

std::string StepText(const PipelineStep& step) {
  const auto append = [](std::string* out, const auto& option) {
    const bool is_list = option.second.size() != 1;
    absl::StrAppend(out, option.first, is_list ? "=[" : "=",
                    absl::StrJoin(option.second, ", "), is_list ? "]" : "");
  };
  if (step.options.empty()) return std::string(step.pass.name);
  return absl::StrCat(step.pass.name, "(",
                      absl::StrJoin(step.options, ", ", append), ")");
}

}  // namespace weft
