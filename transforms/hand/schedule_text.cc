// The text form of the steps of a schedule.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "ir/span.h"
#include "runtime/status_macros.h"
#include "transforms/hand/schedule.h"

namespace weft {
namespace {

using Count = std::optional<int64_t>;
using Words = std::vector<std::string>;

struct Verb {
  std::string_view name;
  std::string_view operands;
  size_t least;
  size_t most;
  // The position of the operand that is a number, or 0.
  size_t number;
  absl::Status (*take)(Schedule&, const Words&, Count number);
};

constexpr Verb kVerbs[] = {
    {"split", "LOOP, FACTOR[, OUTER, INNER]", 2, 4, 1,
     [](Schedule& s, const Words& w, Count n) {
       return s
           .Split(w[0], *n, w.size() > 2 ? w[2] : "", w.size() > 3 ? w[3] : "")
           .status();
     }},
    {"reorder", "LOOP, LOOP, ...", 2, SIZE_MAX, 0,
     [](Schedule& s, const Words& w, Count) { return s.Reorder(w); }},
    {"fuse", "LOOP, LOOP, ...", 2, SIZE_MAX, 0,
     [](Schedule& s, const Words& w, Count) { return s.Fuse(w).status(); }},
    {"unroll", "LOOP[, FACTOR]", 1, 2, 1,
     [](Schedule& s, const Words& w, Count n) { return s.Unroll(w[0], n); }},
    {"vectorize", "LOOP[, LANES]", 1, 2, 1,
     [](Schedule& s, const Words& w, Count n) { return s.Vectorize(w[0], n); }},
    {"parallel", "LOOP", 1, 1, 0,
     [](Schedule& s, const Words& w, Count) { return s.Parallel(w[0]); }},
    {"stage", "BUFFER, LOOP[, INTERLEAVE]", 2, 3, 2,
     [](Schedule& s, const Words& w, Count n) {
       return s.Stage(w[0], w[1], n.value_or(1)).status();
     }},
    {"compute_at", "BUFFER, LOOP", 2, 2, 0,
     [](Schedule& s, const Words& w, Count) {
       return s.ComputeAt(w[0], w[1]);
     }},
    {"rfactor", "AXIS, LANES", 2, 2, 1,
     [](Schedule& s, const Words& w, Count n) { return s.RFactor(w[0], *n); }},
    {"use_instruction", "LOOP, NAME", 2, 2, 0,
     [](Schedule& s, const Words& w, Count) {
       return s.UseInstruction(w[0], w[1]);
     }},
};

// `step` ends with its only `)`.
absl::Status TakeStep(Schedule& schedule, std::string_view step) {
  const Words all = absl::StrSplit(
      std::string(step), absl::ByAnyChar("(), \t\r\n"), absl::SkipEmpty());
  const auto* verb = all.empty()
                         ? std::end(kVerbs)
                         : std::ranges::find(kVerbs, all[0], &Verb::name);
  if (verb == std::end(kVerbs)) {
    const auto append = [](std::string* out, const Verb& each) {
      *out += each.name;
    };
    return ErrorAt(Span(), "`", step,
                   "` is no step of a schedule; the steps are ",
                   absl::StrJoin(kVerbs, ", ", append), " and plan");
  }
  const Words words(all.begin() + 1, all.end());
  Count number;
  bool is_valid = std::ranges::count(step, '(') == 1 && step.ends_with(')') &&
                  words.size() >= verb->least && words.size() <= verb->most;
  if (verb->number > 0 && verb->number < words.size())
    is_valid &= absl::SimpleAtoi(words[verb->number], &number.emplace());
  if (!is_valid)
    return ErrorAt(Span(), "`", step, "` must have the form `", verb->name, "(",
                   verb->operands, ")`");
  return verb->take(schedule, words, number);
}

}  // namespace

absl::Status Schedule::Apply(std::string_view steps) {
  constexpr std::string_view kGaps = "; \t\r\n";
  Schedule next = *this;
  while (steps.find_first_not_of(kGaps) != std::string_view::npos) {
    steps.remove_prefix(steps.find_first_not_of(kGaps));
    // All that follows a plan must be plans too.
    const bool is_plan = steps.starts_with("plan(");
    const std::string_view step =
        is_plan ? steps
                : steps.substr(0, std::min(steps.find(')'), steps.size()) + 1);
    WEFT_RETURN_IF_ERROR(is_plan ? next.FollowPlan(step)
                                 : TakeStep(next, step));
    steps.remove_prefix(step.size());
  }
  *this = std::move(next);
  return absl::OkStatus();
}

}  // namespace weft
