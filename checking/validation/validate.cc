#include "checking/validation/validate.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "backends/llvm/machine_code.h"
#include "checking/validation/reference.h"
#include "checking/validation/stages.h"
#include "checking/validation/tally.h"
#include "checking/validation/trial_sizes.h"
#include "interp/interpreter.h"
#include "ir/op.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/graph/narrow/narrow_weights.h"
#include "transforms/graph/narrow/widen_floats.h"

namespace weft::validation {
namespace {

using enum TrialData;

// The first two are tried whatever they cost, and between them hold most
// others.
constexpr std::array kUnusualData = {kPatchwork,   kNonFinite,  kMask,
                                     kZeroRegions, kOutliers,   kLargeMean,
                                     kTiny,        kBoundaries, kBoundaries};
constexpr size_t kDataAlwaysTried = 2;
constexpr size_t kSizesAlwaysTried = 2;
// Enough for several tiles, and for a band of each kind of data.
constexpr int64_t kSizeForUnusualData = 33;
// Not even a call that is always tried may take more than about an hour.
constexpr double kMostSteps = 1e12;
// Interpreting every stage is slow, so only the first calls get that, and those
// for which it is quicker than compiling one.
constexpr double kStepsInterpreted = 200'000;
constexpr double kStepsAlwaysInterpreted = 4'000;
// A large call also costs time for each weight and each kernel, so each is
// charged this share of the budget at least.
constexpr double kLeastShareOfBudget = 1.0 / 48;
// A call is large too if `parallelize-ops` takes it this far past the limit.
constexpr int64_t kMostParallelSlowdown = 4;
// For each kernel, in an entry's first large call and in the later ones.
constexpr int kFirstSamples = 32;
constexpr int kLaterSamples = 4;

bool MayNotEnd(const Module& module) {
  return std::ranges::any_of(module.entries(), [](const Module::Entry& entry) {
    return Contains<While>(entry.function) || Contains<Cfg>(entry.function) ||
           Any(entry.function, [](const Call& call) {
             return AsCallOf(call, "loop") != nullptr;
           });
  });
}

bool IsRace(const absl::Status& status) {
  return absl::StrContains(status.message(), "are not independent");
}

bool AnyHasType(List<Value> args, bool (*test)(DType)) {
  return std::ranges::any_of(TensorsIn(TupleValue{{args.begin(), args.end()}}),
                             test, &Tensor::dtype);
}

bool ChangesIntegers(TrialData data) {
  return data == kOrdinary || data == kMask || data == kZeroRegions ||
         data == kPatchwork || data == kBoundaries;
}

bool IsEmpty(const Value& result) {
  const std::vector<Tensor> tensors = TensorsIn(result);
  return !tensors.empty() &&
         std::ranges::all_of(
             tensors, [](const Tensor& each) { return each.size() == 0; });
}

// The pipeline's stages as they were asked for, and with strict floats.
class Builds {
 public:
  Builds(const Module& source, const ValidationOptions& options,
         const PassContext& context)
      : source_(source),
        is_relaxed_(!context.strict_fp && HasFloats(source)),
        asked_(options, context),
        strict_(options, WithStrictFloats(context)) {}

  bool is_relaxed() const { return is_relaxed_; }
  Stages& asked() { return asked_; }
  Stages& strict() { return strict_; }

  absl::StatusOr<std::optional<Fault>> CheckStrictly(const Trial& trial) {
    if (strict_.modules().empty()) {
      WEFT_ASSIGN_OR_RETURN(broken_, strict_.Make(source_));
    }
    if (broken_) return broken_;
    WEFT_ASSIGN_OR_RETURN(const Outcome outcome, strict_.Check(trial, nullptr));
    return outcome.fault;
  }

 private:
  static PassContext WithStrictFloats(PassContext context) {
    context.strict_fp = true;
    return context;
  }

  const Module& source_;
  bool is_relaxed_;
  Stages asked_;
  Stages strict_;
  std::optional<Fault> broken_;
};

// Chooses the calls of one function, and has each checked.
class EntryValidator {
 public:
  EntryValidator(std::string entry, Module lowered, Builds& builds,
                 const ValidationOptions& options, ValidationReport& report,
                 Tally& tally)
      : entry_(std::move(entry)),
        builds_(builds),
        options_(options),
        report_(report),
        tally_(tally),
        bounds_(lowered, QuietOptions(options.compile)),
        reference_(std::move(lowered), KernelRunner::Code::kUnoptimised,
                   QuietOptions(options.compile)) {}

  absl::Status Run() {
    if (options_.args) {
      Trial trial = {entry_, *options_.args};
      const absl::Status failure = Expect(trial, nullptr, /*steps=*/0);
      WEFT_RETURN_IF_ERROR(Check(trial, failure, nullptr).status());
    } else if (options_.recipes.empty()) {
      WEFT_RETURN_IF_ERROR(TrySizes());
      if (!options_.tolerance) WEFT_RETURN_IF_ERROR(TryUnusualData());
    }
    for (const TrialRecipe& recipe : options_.recipes)
      WEFT_RETURN_IF_ERROR(Try(recipe, kMostSteps).status());
    // Bounds hide small faults, which the same passes with strict floats show.
    for (const auto& [trial, recipe] : relaxed_) {
      if (report_.mismatch) break;
      WEFT_ASSIGN_OR_RETURN(const std::optional<Fault> fault,
                            builds_.CheckStrictly(trial));
      if (!fault) continue;
      report_.mismatch = builds_.strict().Accuse(*fault);
      report_.recipe = recipe;
    }
    return absl::OkStatus();
  }

 private:
  enum class Result : uint8_t { kRan, kEmpty, kTooDear, kLeftOut };
  struct Attempt {
    Result result;
    double steps = 0;
  };
  // The sizes of calls, the cheapest first.
  using Sizes = std::multimap<double, std::vector<int64_t>>;

  const Module& source() const { return builds_.asked().modules().front(); }

  // `bind-symbols` narrows what a function takes. No other pass may.
  List<Var> Parameters() const {
    const bool binds =
        std::ranges::any_of(options_.pipeline, [](const PipelineStep& step) {
          return step.pass.name == "bind-symbols";
        });
    const Function* const last =
        binds ? builds_.asked().modules().back().Find(entry_) : nullptr;
    return (last != nullptr ? last : source().Find(entry_))->params();
  }

  absl::Status TrySizes() {
    std::vector<std::vector<int64_t>> all = TrialSizes(
        CountOpenSizes(Parameters()), BoundariesOf(builds_.asked().modules()));
    Sizes too_dear;
    const auto attempt = [&](const std::vector<int64_t>& sizes, double most) {
      const absl::StatusOr<Attempt> made =
          Try({.sizes = sizes, .seed = ++seed_}, most);
      if (made.ok() && made->result == Result::kRan)
        sizes_that_ran_.emplace(made->steps, sizes);
      return made;
    };
    for (const std::vector<int64_t>& sizes : all) {
      WEFT_ASSIGN_OR_RETURN(
          const Attempt made,
          attempt(sizes, options_.step_budget - large_steps_));
      if (made.result != Result::kTooDear) continue;
      too_dear.emplace(
          std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies()),
          sizes);
    }
    for (const auto& [volume, sizes] : too_dear) {
      Attempt made = {Result::kTooDear};
      if (sizes_that_ran_.size() < kSizesAlwaysTried) {
        WEFT_ASSIGN_OR_RETURN(made, attempt(sizes, kMostSteps));
      }
      if (made.result == Result::kTooDear)
        tally_.LeaveOut("calls of more sizes would take too long");
    }
    // With one size to try, there is time for more values of the scalars.
    for (int i = 0; i < 3 && all.size() == 1 && large_steps_ == 0; ++i)
      WEFT_RETURN_IF_ERROR(attempt(all[0], options_.step_budget).status());
    return absl::OkStatus();
  }

  absl::Status TryUnusualData() {
    if (sizes_that_ran_.empty()) return absl::OkStatus();
    std::vector<int64_t> sizes = sizes_that_ran_.begin()->second;
    for (const auto& [steps, each] : sizes_that_ran_) {
      if (steps <= options_.step_budget / 64 &&
          std::ranges::max(each) <= kSizeForUnusualData)
        sizes = each;
    }
    const double limit = large_steps_ + (options_.step_budget / 2);
    for (size_t i = 0; i < kUnusualData.size(); ++i) {
      WEFT_ASSIGN_OR_RETURN(
          const Attempt made,
          Try({.sizes = sizes, .data = kUnusualData[i], .seed = ++seed_},
              i < kDataAlwaysTried ? kMostSteps : limit - large_steps_));
      if (made.result == Result::kTooDear)
        tally_.LeaveOut("more kinds of data would take too long");
    }
    return absl::OkStatus();
  }

  // A large call is not made if it would take more than `most_steps`.
  absl::StatusOr<Attempt> Try(TrialRecipe recipe, double most_steps) {
    if (report_.mismatch) return Attempt{Result::kLeftOut};
    absl::StatusOr<std::vector<Value>> args = TrialInputs(Parameters(), recipe);
    if (!args.ok()) {
      tally_.LeaveOut(args.status());
      return Attempt{Result::kLeftOut};
    }
    if (!ChangesIntegers(recipe.data) && !AnyHasType(*args, IsFloat))
      return Attempt{Result::kLeftOut};
    const double limit =
        std::max(most_steps, static_cast<double>(options_.max_steps));
    const double steps =
        options_.compiles_large_calls
            ? EstimateSteps(reference_.module(), entry_, *args, limit)
            : 0;
    if (steps > limit) return Attempt{Result::kTooDear};
    Trial trial = {entry_, *args};
    const absl::Status failure = Expect(trial, &recipe, steps);
    // The integers may be subscripts.
    if (!failure.ok() && !IsRace(failure) && !recipe.has_binary_integers &&
        options_.recipes.empty() && recipe.data != kBoundaries &&
        AnyHasType(*args, IsInteger)) {
      recipe.has_binary_integers = true;
      return Try(recipe, most_steps);
    }
    WEFT_ASSIGN_OR_RETURN(const Result result, Check(trial, failure, &recipe));
    return Attempt{result, steps};
  }

  // A parallel sort takes hundreds of times the steps of a serial selection,
  // which would otherwise look like a loop that a pass has made endless.
  bool IsLargeInParallel(const Trial& trial) const {
    const std::vector<Module>& stages = builds_.asked().modules();
    for (size_t i = 1; i < stages.size(); ++i) {
      if (options_.pipeline[i - 1].pass.name != "parallelize-ops" ||
          stages[i].size() == stages[i - 1].size())
        continue;
      return absl::IsDeadlineExceeded(
          Interpret(stages[i], entry_, trial.args,
                    {.max_steps = options_.max_steps * kMostParallelSlowdown})
              .status());
    }
    return false;
  }

  // Fills in what the call must give. An error is the program's own, or else
  // kDeadlineExceeded.
  absl::Status Expect(Trial& trial, const TrialRecipe* recipe, double steps) {
    // Compiled code has no step limit, so a made-up input must be sure to end.
    const bool may_be_large =
        options_.compiles_large_calls &&
        (recipe == nullptr ||
         (recipe->data != kBoundaries && !MayNotEnd(source())));
    trial.is_large = may_be_large && steps > kStepsAlwaysInterpreted &&
                     small_steps_ > 0 &&
                     small_steps_ + steps > kStepsInterpreted;
    if (!trial.is_large) {
      options_.Announce("interpreting");
      absl::StatusOr<Value> expected = Interpret(
          source(), entry_, trial.args, {.max_steps = options_.max_steps});
      small_steps_ += steps;
      trial.is_large =
          may_be_large && (absl::IsDeadlineExceeded(expected.status()) ||
                           (expected.ok() && IsLargeInParallel(trial)));
      if (!trial.is_large) {
        WEFT_ASSIGN_OR_RETURN(trial.expected, std::move(expected));
        return absl::OkStatus();
      }
    }
    options_.Announce("the unoptimised build");
    SampledRun run = RunSampled(
        reference_, entry_, trial.args,
        large_steps_ == 0 ? kFirstSamples : kLaterSamples, options_.max_steps);
    if (!run.wrong_kernel.empty()) {
      const Module& lowered = reference_.module();
      report_.mismatch = {.pass = std::string(kBackEnd),
                          .difference = run.difference,
                          .before = lowered,
                          .function = run.wrong_kernel,
                          .span = lowered.Find(run.wrong_kernel)->span(),
                          .input = source()};
    }
    WEFT_ASSIGN_OR_RETURN(trial.expected, std::move(run.result));
    large_steps_ +=
        steps > static_cast<double>(options_.max_steps)
            ? std::max(steps, options_.step_budget * kLeastShareOfBudget)
            : steps + 1;
    tally_.AddSamples(run);
    return absl::OkStatus();
  }

  // `failure` is what `Expect` gave. `recipe` is null for the given inputs.
  absl::StatusOr<Result> Check(const Trial& trial, const absl::Status& failure,
                               const TrialRecipe* recipe) {
    if (!failure.ok()) {
      if (IsRace(failure)) tally_.AddRace(failure);
      tally_.AddFailure(failure);
      return Result::kLeftOut;
    }
    WEFT_ASSIGN_OR_RETURN(
        const Outcome outcome,
        builds_.asked().Check(trial,
                              builds_.is_relaxed() ? &bounds_ : nullptr));
    const std::optional<TrialRecipe> kept =
        recipe != nullptr ? std::optional(*recipe) : std::nullopt;
    if (outcome.fault) {
      report_.recipe = kept;
      WEFT_ASSIGN_OR_RETURN(report_.mismatch, Accuse(*outcome.fault, trial));
      return Result::kLeftOut;
    }
    if (builds_.is_relaxed()) relaxed_.emplace_back(trial, kept);
    const bool is_empty = IsEmpty(trial.expected);
    report_.calls += outcome.is_vacuous ? 0 : 1;
    tally_.AddCall({.recipe = recipe,
                    .is_large = trial.is_large,
                    .is_empty = is_empty,
                    .is_vacuous = outcome.is_vacuous,
                    .kernel_calls = outcome.kernel_calls});
    return is_empty ? Result::kEmpty : Result::kRan;
  }

  // An earlier pass may have stayed just within the bounds, and a sound one
  // then have pushed its error past them.
  absl::StatusOr<Mismatch> Accuse(const Fault& fault, const Trial& trial) {
    if (builds_.is_relaxed()) {
      WEFT_ASSIGN_OR_RETURN(const std::optional<Fault> strict,
                            builds_.CheckStrictly(trial));
      if (strict && strict->stage < fault.stage)
        return builds_.strict().Accuse(*strict);
    }
    return builds_.asked().Accuse(fault);
  }

  std::string entry_;
  Builds& builds_;
  const ValidationOptions& options_;
  ValidationReport& report_;
  Tally& tally_;
  Bounds bounds_;
  KernelRunner reference_;
  uint64_t seed_ = 0;
  double small_steps_ = 0;
  double large_steps_ = 0;
  Sizes sizes_that_ran_;
  // The calls that passed within bounds.
  std::vector<std::pair<Trial, std::optional<TrialRecipe>>> relaxed_;
};

absl::Status ValidateEntries(const Module& module, Builds& builds,
                             const ValidationOptions& options,
                             ValidationReport& report) {
  std::map<std::string, std::string> uncompared;
  // A function that cannot be called alone is checked through its callers.
  std::set<std::string> reached;
  for (const auto& [name, function] : module.entries()) {
    if (options.entries.empty()
            ? IsPrivate(function)
            : std::ranges::count(options.entries, name) == 0)
      continue;
    Tally tally(name, options, builds.is_relaxed());
    WEFT_ASSIGN_OR_RETURN(const Module lowered, LowerPlainly(module, name));
    if (function.purity() == Purity::kImpure) {
      tally.LeaveOut("it is impure, and its effects would be repeated");
    } else {
      WEFT_RETURN_IF_ERROR(
          EntryValidator(name, lowered, builds, options, report, tally).Run());
    }
    tally.Describe(report.compared, report.not_compared);
    if (report.mismatch) return absl::OkStatus();
    if (report.inconclusive.empty()) report.inconclusive = tally.race();
    if (!tally.shows_something()) {
      uncompared[name] = tally.WhyNothingShows();
      continue;
    }
    for (const Module::Entry& each : lowered.entries())
      reached.insert(each.name);
  }
  for (const auto& [name, reason] : uncompared) {
    if (report.inconclusive.empty() && !reached.contains(name))
      report.inconclusive = reason;
  }
  if (report.inconclusive.empty() && reached.empty())
    report.inconclusive = "the module has no public function to call";
  return absl::OkStatus();
}

}  // namespace
}  // namespace weft::validation

namespace weft {

absl::StatusOr<ValidationReport> Validate(const Module& given,
                                          ValidationOptions options) {
  // The passes must keep the meaning of the narrowed model.
  Module module = given;
  WEFT_RETURN_IF_ERROR(NarrowWeights(
      module, std::exchange(options.compile.weights, WeightFormat::kAsStored)));
  WEFT_ASSIGN_OR_RETURN(const PassContext context,
                        MakePassContext(options.compile));
  if (const absl::Status runs = CheckHostRunsCodeFor(options.compile.cpu);
      options.has_back_end && !runs.ok())
    return absl::InvalidArgumentError(absl::StrCat(
        "validating runs the code, and cannot here: ", runs.message()));
  // Every target widens floats, the interpreter too. Beside the roundings of 16
  // bits that this drops, no bound would see a fault of any later pass.
  if (options.has_back_end) WEFT_RETURN_IF_ERROR(WidenFloats(module, context));
  ValidationReport report;
  validation::Builds builds(module, options, context);
  WEFT_ASSIGN_OR_RETURN(const std::optional<validation::Fault> broken,
                        builds.asked().Make(module));
  report.stages = builds.asked().modules();
  if (broken) {
    report.mismatch = builds.asked().Accuse(*broken);
  } else if (options.pipeline.empty() && !options.has_back_end) {
    report.inconclusive = "there is no pass to check, so nothing was compared";
  } else {
    WEFT_RETURN_IF_ERROR(
        validation::ValidateEntries(module, builds, options, report));
  }
  return report;
}

}  // namespace weft
