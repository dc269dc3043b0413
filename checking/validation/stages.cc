#include "checking/validation/stages.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "analysis/verifier.h"
#include "checking/validation/donation.h"
#include "checking/validation/narrow.h"
#include "interp/interpreter.h"
#include "runtime/status_macros.h"

namespace weft::validation {
namespace {

// A schedule pads small tiles, and so may take many more steps than its source.
constexpr int64_t kMostSlowdown = 32;

bool AreSame(const Module& a, const Module& b) {
  return std::ranges::equal(a.entries(), b.entries(), {},
                            &Module::Entry::function, &Module::Entry::function);
}

bool AreEqual(const absl::StatusOr<Value>& a, const Value& b) {
  return a.ok() && CompareValues(*a, b, {}).ok();
}

}  // namespace

// One stage, or what the back end makes of the last, ready to be called.
class Stages::Build {
 public:
  Build(Module module, bool is_final, CompileOptions options, int64_t max_steps)
      : module_(std::move(module)),
        is_final_(is_final),
        options_(std::move(options)),
        max_steps_(max_steps) {}

  absl::Status Link(const std::string& entry) {
    if (compiled_) return absl::OkStatus();
    // A stage means what the interpreter says, which takes no float freedom.
    CompileOptions strict = options_;
    strict.strict_fp = true;
    WEFT_ASSIGN_OR_RETURN(
        compiled_,
        is_final_ ? internal::Link(module_, entry, options_)
                  : internal::CompileWithPlainPasses(module_, entry, strict));
    return absl::OkStatus();
  }

  absl::StatusOr<Value> Run(const Trial& trial) {
    if (module_.Find(trial.entry) == nullptr)
      return ErrorAt(Span(), "there is no function @", trial.entry);
    if (!is_final_ && !trial.is_large) {
      return Interpret(module_, trial.entry, trial.args,
                       {.max_steps = max_steps_ * kMostSlowdown});
    }
    WEFT_RETURN_IF_ERROR(Link(trial.entry));
    absl::StatusOr<Value> result = compiled_->Run(trial.args);
    if (!result.ok() || !is_final_ || !MayUpdateInPlace(module_)) return result;
    WEFT_ASSIGN_OR_RETURN(const Value donated,
                          RunWithDonations(*compiled_, trial.args, *result));
    const absl::Status difference = CompareValues(donated, *result, {});
    if (difference.ok()) return result;
    return absl::FailedPreconditionError(
        absl::StrCat("with its arguments donated, ", difference.message()));
  }

  // What its kernels gave on the way to `result`. None, if running them one by
  // one leads elsewhere.
  std::vector<Tensor> Held(const Trial& trial, const Value& result) {
    if (module_.Find(trial.entry)->is_kernel()) return {};
    if (!kernels_) {
      const absl::StatusOr<Module> lowered =
          is_final_ ? module_ : LowerPlainly(module_, trial.entry);
      if (!lowered.ok()) return {};
      kernels_.emplace(
          *lowered,
          is_final_ ? KernelRunner::Code::kFinal : KernelRunner::Code::kExact,
          options_);
    }
    std::vector<Tensor> held;
    const absl::StatusOr<Value> again = RunFuncs(
        kernels_->module(), trial.entry, trial.args,
        [&](std::string_view name, List<Value> operands) {
          absl::StatusOr<Value> made = kernels_->Run(name, operands);
          if (made.ok())
            std::ranges::copy(TensorsIn(*made), std::back_inserter(held));
          return made;
        });
    if (!AreEqual(again, result)) held.clear();
    return held;
  }

 private:
  Module module_;
  bool is_final_;
  CompileOptions options_;
  int64_t max_steps_;
  std::unique_ptr<Context> compiled_;
  std::optional<KernelRunner> kernels_;
};

Stages::Stages(const ValidationOptions& options, PassContext context)
    : options_(options),
      context_(std::move(context)),
      compile_(QuietOptions(options.compile)) {
  compile_.strict_fp = context_.strict_fp;
  context_.on_remark = nullptr;
  context_.on_report = nullptr;
}

Stages::~Stages() = default;

absl::StatusOr<std::optional<Fault>> Stages::Make(const Module& source) {
  modules_ = {source};
  PassContext counting = context_;
  counting.on_rewrite = options_.on_rewrite;
  for (const PipelineStep& step : options_.pipeline) {
    options_.Announce(step.pass.name);
    Module module = modules_.back();
    WEFT_RETURN_IF_ERROR(step.pass.run(module, counting, step.options));
    const absl::Status status =
        AreSame(module, modules_.back()) ? absl::OkStatus() : Verify(module);
    modules_.push_back(std::move(module));
    if (status.ok()) continue;
    return Fault{.stage = modules_.size() - 1,
                 .verdict = {absl::FailedPreconditionError(absl::StrCat(
                     "the module does not verify: ", status.message()))},
                 .check = [](const Module&) { return absl::OkStatus(); }};
  }
  return std::nullopt;
}

Stages::Build& Stages::BuildOf(size_t stage, const std::string& entry) {
  if (std::exchange(entry_, entry) != entry) {
    builds_.clear();
    kernel_checks_.reset();
  }
  std::unique_ptr<Build>& build = builds_[stage];
  if (!build) {
    const bool is_final = stage == modules_.size();
    build = std::make_unique<Build>(modules_[is_final ? stage - 1 : stage],
                                    is_final, compile_, options_.max_steps);
  }
  return *build;
}

Verdict Stages::Judge(Build& build, const absl::StatusOr<Value>& result,
                      const Trial& trial, Bounds* bounds) {
  const Tolerance extra = options_.tolerance.value_or(Tolerance());
  if (!result.ok()) return NowFails(result.status(), bounds != nullptr);
  absl::Status difference = CompareValues(*result, trial.expected, extra);
  if (difference.ok()) return {};
  if (bounds == nullptr) return {std::move(difference), options_.tolerance};
  options_.Announce("bounding each element's error");
  const absl::StatusOr<BoundedValue> bounded =
      bounds->OfCall(trial.entry, trial.args, build.Held(trial, *result));
  if (absl::IsInternal(bounded.status())) error_.Update(bounded.status());
  if (!bounded.ok()) return {.is_vacuous = true};
  Verdict verdict = CompareWithin(*result, *bounded, extra);
  if (!verdict.is_vacuous) return verdict;
  // After a wrong layer early in a deep network, nothing can be followed, and
  // the bounds widen. Measured ones can convict then, though not acquit.
  const absl::StatusOr<BoundedValue> measured =
      bounds->Measure(trial.entry, trial.args, trial.expected);
  if (!measured.ok()) return verdict;
  const Verdict second = CompareWithin(*result, *measured, extra);
  return second.is_widespread ? second : verdict;
}

Fault Stages::FaultAt(size_t stage, Verdict verdict, const Trial& trial,
                      Bounds* bounds) {
  return {stage, std::move(verdict), trial,
          [this, trial, bounds](const Module& module) {
            Build build(module, /*is_final=*/false, compile_,
                        options_.max_steps);
            return Judge(build, build.Run(trial), trial, bounds).difference;
          }};
}

Outcome Stages::CheckInOrder(const Trial& trial, Bounds* bounds) {
  Value last = trial.expected;
  Verdict verdict;
  const size_t count = modules_.size() + (options_.has_back_end ? 1 : 0);
  for (size_t stage = 1; stage < count; ++stage) {
    const bool is_final = stage == modules_.size();
    if (!is_final && AreSame(modules_[stage - 1], modules_[stage])) continue;
    Build& build = BuildOf(stage, trial.entry);
    if (is_final) error_.Update(build.Link(trial.entry));
    const absl::StatusOr<Value> result = build.Run(trial);
    if (AreEqual(result, last)) continue;
    verdict = Judge(build, result, trial, bounds);
    if (!verdict.difference.ok())
      return {FaultAt(stage, verdict, trial, bounds)};
    last = *result;
  }
  return {.is_vacuous = verdict.is_vacuous};
}

Outcome Stages::CheckByBisection(const Trial& trial, Bounds* bounds) {
  const size_t last = modules_.size() - 1;
  if (!options_.has_back_end && AreSame(modules_[0], modules_[last])) return {};
  const auto judge = [&](size_t stage) {
    Build& build = BuildOf(stage, trial.entry);
    return Judge(build, build.Run(trial), trial, bounds);
  };
  // This build checks its subscripts, and the back end's trusts the passes.
  options_.Announce("the result of the passes");
  Build& checked = BuildOf(last, trial.entry);
  const absl::StatusOr<Value> result = checked.Run(trial);
  Verdict of_back_end;
  if (options_.has_back_end && result.ok()) {
    options_.Announce("the compiled code");
    error_.Update(BuildOf(last + 1, trial.entry).Link(trial.entry));
    of_back_end = judge(last + 1);
    if (of_back_end.difference.ok())
      return {.is_vacuous = of_back_end.is_vacuous};
  }
  Verdict first = Judge(checked, result, trial, bounds);
  if (first.difference.ok() && of_back_end.difference.ok())
    return {.is_vacuous = first.is_vacuous};
  if (first.difference.ok() || last == 0)
    return {FaultAt(last + 1, of_back_end, trial, bounds)};
  const size_t stage = Bisect(0, last, [&](size_t middle) {
    options_.Announce(
        absl::StrCat("after ", options_.pipeline[middle - 1].pass.name));
    const Verdict verdict = judge(middle);
    if (!verdict.difference.ok()) first = verdict;
    return !verdict.difference.ok();
  });
  return {FaultAt(stage, first, trial, bounds)};
}

absl::StatusOr<Outcome> Stages::Check(const Trial& trial, Bounds* bounds) {
  Outcome outcome = trial.is_large ? CheckByBisection(trial, bounds)
                                   : CheckInOrder(trial, bounds);
  WEFT_RETURN_IF_ERROR(error_);
  // A tolerance is for the results, and says nothing of what lies between.
  if (outcome.fault || bounds == nullptr || options_.tolerance) return outcome;
  options_.Announce("each kernel on its real inputs");
  if (!kernel_checks_ || entry_ != trial.entry) {
    BuildOf(0, trial.entry);
    kernel_checks_.emplace(modules_, trial.entry, compile_);
  }
  WEFT_ASSIGN_OR_RETURN(
      std::optional<WrongKernel> wrong,
      kernel_checks_->Check(trial.args, outcome.kernel_calls));
  if (wrong) {
    outcome.fault = {
        wrong->stage,
        wrong->verdict,
        {wrong->name, wrong->args, wrong->expected, trial.is_large},
        wrong->check};
  }
  return outcome;
}

Mismatch Stages::Accuse(const Fault& fault) const {
  const bool is_pass = fault.stage < modules_.size();
  const Trial& trial = fault.trial;
  Mismatch mismatch = {
      .pass = is_pass ? StepText(options_.pipeline[fault.stage - 1])
                      : std::string(kBackEnd),
      .step = fault.stage,
      .difference = std::string(fault.verdict.difference.message()),
      .before = modules_[fault.stage - 1],
      .input = modules_[is_pass ? fault.stage - 1 : 0],
      .entry = trial.entry,
      .args = trial.args,
      .expected = trial.expected,
      .tolerance = fault.verdict.tolerance,
      .is_large = trial.is_large};
  if (context_.strict_fp && !options_.compile.strict_fp)
    mismatch.difference = "with strict floats, " + mismatch.difference;
  if (!is_pass) {
    mismatch.function = trial.entry;
    mismatch.span = modules_[0].Find(trial.entry)->span();
    return mismatch;
  }
  mismatch.after = modules_[fault.stage];
  if (options_.narrows) {
    options_.Announce("narrowing the fault");
    Narrow(mismatch, options_.pipeline[fault.stage - 1], context_, fault.check);
  }
  // A call of one kernel needs none of the weights that the funcs hold.
  if (!trial.entry.empty() && trial.entry != entry_)
    internal::KeepOnlyEntry(mismatch.input, trial.entry);
  return mismatch;
}

}  // namespace weft::validation
