#include "driver/chosen_passes.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/status_macros.h"
#include "transforms/registry.h"

namespace weft {
namespace {

std::string_view NameOf(const PipelineStep& step) { return step.pass.name; }

bool Has(const Pipeline& pipeline, std::string_view pass) {
  return std::ranges::count(pipeline, pass, NameOf) > 0;
}

}  // namespace

absl::StatusOr<ChosenPasses> ChosenPasses::Parse(
    std::string_view text, const CompileOptions& options,
    std::optional<GroupLimits> groups) {
  std::vector<Pass> known(AllPasses().begin(), AllPasses().end());
  for (const Pass& own : options.own_passes) {
    if (own.name == "default" || IsBuiltInPass(own.name))
      return ErrorAt(Span(), "Weft already has a pass `", own.name, "`");
    known.insert(known.begin(), own);
  }
  ChosenPasses chosen;
  chosen.groups_ = groups;
  chosen.optimize_ = options.optimize;
  chosen.defaults_ = chosen.DefaultTo(Stage::kCfg, options.optimize);
  WEFT_ASSIGN_OR_RETURN(chosen.steps_,
                        ParsePipeline(text, known, &chosen.defaults_));
  return chosen;
}

absl::StatusOr<Pipeline> ChosenPasses::To(Stage stage) const {
  const size_t needed = DefaultTo(stage, /*optimize=*/false).size();
  const Pipeline essential = DefaultTo(Stage::kCfg, /*optimize=*/false);
  auto next = steps_.begin();
  for (size_t i = 0; i < needed; ++i) {
    next = std::ranges::find(next, steps_.end(), NameOf(essential[i]), NameOf);
    if (next == steps_.end()) {
      return ErrorAt(
          Span(), "compiling needs the pass `", NameOf(essential[i]),
          i > 0 ? absl::StrCat("` after `", NameOf(essential[i - 1])) : "",
          "`; add `default` to the list, and keep the passes that "
          "-O0 runs");
    }
    ++next;
  }
  if (needed == essential.size()) return steps_;
  const Pipeline earlier = DefaultTo(stage, optimize_);
  const auto is_later = [&](std::string_view pass) {
    return Has(defaults_, pass) && !Has(earlier, pass);
  };
  return Pipeline(steps_.begin(),
                  std::ranges::find_if(next, steps_.end(), is_later, NameOf));
}

bool ChosenPasses::IsAdded(std::string_view pass) const {
  return !Has(defaults_, pass);
}

Pipeline ChosenPasses::DefaultTo(Stage stage, bool optimize) const {
  return *ParsePipeline(PassesTo(stage, optimize, groups_), AllPasses());
}

}  // namespace weft
