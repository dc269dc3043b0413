#include "transforms/hand/schedule.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analysis/verifier.h"
#include "runtime/status_macros.h"
#include "transforms/hand/buffer_steps.h"
#include "transforms/hand/draft.h"
#include "transforms/hand/loop_steps.h"
#include "transforms/hand/outline.h"
#include "transforms/hand/reduction_steps.h"
#include "transforms/hand/reorder.h"
#include "transforms/loop/check_parallel.h"
#include "transforms/lower/check_bounds.h"
#include "transforms/lower/lower_affine.h"
#include "transforms/schedule/attributes.h"
#include "transforms/schedule/raise_loops.h"
#include "transforms/schedule/schedule.h"

namespace weft {

using hand::Draft;

struct Schedule::State {
  using Step = absl::FunctionRef<absl::Status(Draft&)>;

  const Function& kernel() const { return *module.Find(name); }

  absl::Status Refuse(std::string_view step, std::string_view reason) const {
    return ErrorAt(kernel().span(), "`", step, "` is refused in @", name, ": ",
                   reason);
  }

  // Replaces `state` by the one after the step, whose text is `text`.
  static absl::Status Take(std::shared_ptr<const State>& state,
                           const std::string& text, Step step);
  // The same for the steps that mark a loop, or `part` iterations of it.
  static absl::Status Mark(std::shared_ptr<const State>& state,
                           std::string_view verb, std::string_view loop,
                           std::optional<int64_t> part, ForKind kind);

  // The module, with the kernel as the pass `schedule` would get it. The others
  // have no say in that, and are emptied.
  Module ReadyForPlans(const PassContext& quiet) const;

  Module module;
  std::string name;
  PassContext context;
  // It takes the float freedoms, so that the same steps are accepted, and give
  // the same names, with strict floats and without.
  Draft draft;
  // With strict floats, this one follows until it refuses a step.
  std::optional<absl::StatusOr<Draft>> strict_draft = std::nullopt;
  std::vector<std::string> steps = {};
  std::vector<DotInstruction> instructions = {};
  std::string plan = {};
};

namespace {

template <class... Operands>
std::string StepText(std::string_view verb, const Operands&... operands) {
  return absl::StrCat(verb, "(", absl::StrJoin(std::tie(operands...), ", "),
                      ")");
}

absl::StatusOr<std::string> ChooseKernel(const Module& module,
                                         std::string_view wanted) {
  std::vector<std::string> names;
  for (const auto& [name, function] : module.entries()) {
    if (function.is_kernel()) names.push_back(name);
  }
  if (wanted.empty() && names.size() == 1) return names[0];
  if (std::ranges::count(names, wanted) > 0) return std::string(wanted);
  if (names.empty())
    return hand::Refusal(
        "the module has no kernel to schedule; ops become kernels in "
        "`lower-ops`");
  return hand::Refusal(wanted.empty()
                           ? "name the kernel to schedule"
                           : absl::StrCat("there is no kernel @", wanted),
                       "; the kernels are ", absl::StrJoin(names, ", "));
}

PassContext WithoutListeners(const PassContext& context) {
  return {.strict_fp = context.strict_fp, .target = context.target};
}

Function WithPlan(Function kernel, const std::string& plan) {
  kernel.set_attributes(
      kernel.attributes().With(std::string(kPlanAttribute), String(plan)));
  return kernel;
}

}  // namespace

absl::Status Schedule::State::Take(std::shared_ptr<const State>& state,
                                   const std::string& text, Step step) {
  if (!state->plan.empty())
    return state->Refuse(text, "a plan goes with no other step");
  const auto take = [&](Draft& draft) {
    WEFT_RETURN_IF_ERROR(step(draft));
    return draft.CheckMarks();
  };
  State next = *state;
  if (const absl::Status status = take(next.draft); !status.ok())
    return next.Refuse(text, status.message());
  if (next.strict_draft && next.strict_draft->ok()) {
    if (const absl::Status status = take(**next.strict_draft); !status.ok())
      next.strict_draft.emplace(
          hand::Refusal("`", text, "` is refused: ", status.message()));
  }
  next.steps.push_back(text);
  state = std::make_shared<State>(std::move(next));
  return absl::OkStatus();
}

absl::Status Schedule::State::Mark(std::shared_ptr<const State>& state,
                                   std::string_view verb, std::string_view loop,
                                   std::optional<int64_t> part, ForKind kind) {
  const std::string inner = state->draft.FreeName(absl::StrCat(loop, "i"));
  return Take(state, part ? StepText(verb, loop, *part) : StepText(verb, loop),
              [&](Draft& draft) {
                if (!part) return hand::Mark(draft, loop, kind);
                WEFT_RETURN_IF_ERROR(
                    hand::Split(draft, loop, *part, std::string(loop), inner));
                return hand::Mark(draft, inner, kind);
              });
}

Module Schedule::State::ReadyForPlans(const PassContext& quiet) const {
  Function own = ExpandAffineMaps(kernel(), module);
  if (!IsGenerated(own)) {
    Site site(own, quiet);
    own.set_body(CheckParallel(own.body(), site));
  }
  Module alone;
  for (const auto& [other, function] : module.entries())
    alone.Set(other,
              other == name ? own : Function(function.signature(), Nop()));
  RaiseKernels(alone, quiet);
  alone.Set(name, CheckBounds(*alone.Find(name), quiet));
  return alone;
}

absl::StatusOr<Schedule> Schedule::Of(Module module, std::string_view kernel,
                                      const PassContext& context) {
  WEFT_ASSIGN_OR_RETURN(const std::string name, ChooseKernel(module, kernel));
  const Function function = *module.Find(name);
  absl::StatusOr<Draft> draft =
      Draft::Of(function, module, {.target = context.target});
  if (function.attributes().Find(kStepsAttribute) ||
      function.attributes().Find(kPlanAttribute))
    draft =
        hand::Refusal("it has a `schedule` or a `plan` among its attributes");
  if (!draft.ok())
    return ErrorAt(function.span(), "@", name,
                   " cannot be scheduled by hand: ", draft.status().message());
  State state = {std::move(module), name, context, *std::move(draft)};
  if (context.strict_fp)
    state.strict_draft.emplace(Draft::Of(function, state.module, context));
  return Schedule(std::make_shared<State>(std::move(state)));
}

std::vector<std::string> Schedule::Loops() const {
  return hand::LoopNames(state_->draft.kernel());
}

std::string Schedule::Outline() const {
  return hand::Outline(state_->draft.kernel().body());
}

std::string Schedule::Steps() const {
  return state_->plan.empty() ? absl::StrJoin(state_->steps, "\n")
                              : state_->plan;
}

absl::StatusOr<Schedule::Parts> Schedule::Split(std::string_view loop,
                                                int64_t factor,
                                                std::string outer,
                                                std::string inner) {
  const bool is_named = !outer.empty() || !inner.empty();
  if (outer.empty()) outer = state_->draft.FreeName(absl::StrCat(loop, "o"));
  if (inner.empty()) inner = state_->draft.FreeName(absl::StrCat(loop, "i"));
  WEFT_RETURN_IF_ERROR(
      State::Take(state_,
                  is_named ? StepText("split", loop, factor, outer, inner)
                           : StepText("split", loop, factor),
                  [&](Draft& draft) {
                    return hand::Split(draft, loop, factor, outer, inner);
                  }));
  return Parts{std::move(outer), std::move(inner)};
}

absl::Status Schedule::Reorder(const std::vector<std::string>& loops) {
  return State::Take(state_, StepText("reorder", absl::StrJoin(loops, ", ")),
                     [&](Draft& draft) { return hand::Reorder(draft, loops); });
}

absl::StatusOr<std::string> Schedule::Fuse(
    const std::vector<std::string>& loops) {
  std::string fused = state_->draft.FreeName(absl::StrJoin(loops, "_"));
  WEFT_RETURN_IF_ERROR(State::Take(
      state_, StepText("fuse", absl::StrJoin(loops, ", ")),
      [&](Draft& draft) { return hand::Fuse(draft, loops, fused); }));
  return fused;
}

absl::Status Schedule::Unroll(std::string_view loop,
                              std::optional<int64_t> factor) {
  return State::Mark(state_, "unroll", loop, factor, ForKind::kUnrolled);
}

absl::Status Schedule::Vectorize(std::string_view loop,
                                 std::optional<int64_t> lanes) {
  return State::Mark(state_, "vectorize", loop, lanes, ForKind::kVectorized);
}

absl::Status Schedule::Parallel(std::string_view loop) {
  return State::Mark(state_, "parallel", loop, std::nullopt,
                     ForKind::kParallel);
}

absl::StatusOr<std::string> Schedule::Stage(std::string_view buffer,
                                            std::string_view loop,
                                            int64_t interleave) {
  std::string local = state_->draft.FreeName(absl::StrCat(buffer, "_local"));
  WEFT_RETURN_IF_ERROR(
      State::Take(state_,
                  interleave == 1 ? StepText("stage", buffer, loop)
                                  : StepText("stage", buffer, loop, interleave),
                  [&](Draft& draft) {
                    return hand::Stage(draft, buffer, loop, local, interleave);
                  }));
  return local;
}

absl::Status Schedule::ComputeAt(std::string_view buffer,
                                 std::string_view loop) {
  return State::Take(
      state_, StepText("compute_at", buffer, loop),
      [&](Draft& draft) { return hand::ComputeAt(draft, buffer, loop); });
}

absl::Status Schedule::RFactor(std::string_view axis, int64_t lanes) {
  return State::Take(
      state_, StepText("rfactor", axis, lanes),
      [&](Draft& draft) { return hand::Factor(draft, axis, lanes); });
}

absl::Status Schedule::UseInstruction(std::string_view loop,
                                      std::string_view instruction) {
  const std::string text = StepText("use_instruction", loop, instruction);
  const TargetDescription& target = *state_->context.target;
  const std::optional<DotInstruction> dot =
      FindDotInstruction(target, instruction);
  if (!dot) {
    std::vector<std::string_view> names;
    for (const DotInstruction& each : DotInstructionsOf(target))
      names.push_back(each.name);
    return state_->Refuse(
        text, absl::StrCat("the target has ",
                           names.empty() ? "no dot instruction" : "only ",
                           absl::StrJoin(names, ", ")));
  }
  const std::string rest = state_->draft.FreeName(absl::StrCat(loop, "_rest"));
  WEFT_RETURN_IF_ERROR(State::Take(state_, text, [&](Draft& draft) {
    return hand::UseInstruction(draft, loop, *dot, rest);
  }));
  State next = *state_;
  next.instructions.push_back(*dot);
  state_ = std::make_shared<State>(std::move(next));
  return absl::OkStatus();
}

absl::StatusOr<std::string> Schedule::AutomaticPlan() const {
  const auto choose = [&](const PassContext& quiet) {
    return AutomaticPlans(*state_->ReadyForPlans(quiet).Find(state_->name),
                          quiet);
  };
  std::vector<Plan> plans = choose(WithoutListeners(state_->context));
  // Strict floats keep a written sum as loops. A pass that edits its plan must
  // not fail for that.
  if (plans.empty() && state_->context.strict_fp)
    plans = choose({.target = state_->context.target});
  if (plans.empty())
    return ErrorAt(state_->kernel().span(), "@", state_->name,
                   " has no reduction that takes a plan");
  return absl::StrJoin(plans, "\n", [](std::string* out, const Plan& plan) {
    *out += PrintPlan(plan);
  });
}

absl::Status Schedule::FollowPlan(std::string_view plan) {
  if (!state_->steps.empty())
    return state_->Refuse(plan, "a plan goes with no other step");
  if (plan.empty()) return state_->Refuse("plan", "it is empty");
  State next = *state_;
  next.plan = plan;
  const PassContext quiet = WithoutListeners(next.context);
  Module trial = next.ReadyForPlans(quiet);
  trial.Set(next.name, WithPlan(*trial.Find(next.name), next.plan));
  WEFT_RETURN_IF_ERROR(ScheduleKernels(trial, quiet));
  state_ = std::make_shared<State>(std::move(next));
  return absl::OkStatus();
}

absl::StatusOr<Module> Schedule::Finish() const {
  const State& state = *state_;
  Module module = state.module;
  if (!state.plan.empty()) {
    module.Set(state.name, WithPlan(state.kernel(), state.plan));
    return module;
  }
  for (const DotInstruction& dot : state.instructions) {
    if (const absl::Status status =
            hand::CheckInstructionIsUsed(state.draft, dot);
        !status.ok())
      return state.Refuse("use_instruction", status.message());
  }
  if (state.strict_draft && !state.strict_draft->ok()) {
    state.context.Remark(state.kernel().span(), "@", state.name,
                         " is not scheduled by hand, since with strict floats ",
                         state.strict_draft->status().message());
    return module;
  }
  const Draft& draft = state.strict_draft ? **state.strict_draft : state.draft;
  module.Set(state.name, MarkedAsScheduled(draft.kernel()));
  return module;
}

}  // namespace weft
