#include "transforms/pass_manager.h"

#include <algorithm>
#include <chrono>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analysis/verifier.h"
#include "ir/text/nearest_name.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

absl::Status UnknownPass(std::string_view name, List<Pass> known) {
  std::vector<std::string_view> names;
  for (const Pass& pass : known) names.push_back(pass.name);
  std::string_view near = NearestName(name, names);
  const auto longer = std::ranges::find_if(
      names, [&](std::string_view each) { return each.starts_with(name); });
  if (near.empty() && longer != names.end()) near = *longer;
  return absl::InvalidArgumentError(
      absl::StrCat("unknown pass `", name, "`; ",
                   near.empty() ? "`weft passes` lists them"
                                : absl::StrCat("did you mean `", near, "`?")));
}

class PipelineParser {
 public:
  PipelineParser(std::string_view text, List<Pass> known)
      : rest_(text), known_(known) {}

  absl::StatusOr<Pipeline> Parse() {
    Pipeline pipeline;
    if (AtEnd()) return pipeline;
    do {
      WEFT_ASSIGN_OR_RETURN(pipeline.emplace_back(), ParseStep());
    } while (Take(','));
    if (!AtEnd()) return Expected("`,`");
    return pipeline;
  }

 private:
  absl::StatusOr<PipelineStep> ParseStep() {
    const std::string_view name = TakeWord();
    if (name.empty()) return Expected("the name of a pass");
    const Pass* pass = std::ranges::find(known_, name, &Pass::name);
    if (pass == known_.end()) return UnknownPass(name, known_);
    PipelineStep step = {*pass, {}};
    if (!Take('(') || Take(')')) return step;
    do {
      WEFT_RETURN_IF_ERROR(ParseOption(step));
    } while (Take(','));
    if (!Take(')')) return Expected("`)`");
    return step;
  }

  absl::Status ParseOption(PipelineStep& step) {
    const Pass& pass = step.pass;
    const std::string_view name = TakeWord();
    if (name.empty()) return Expected("the name of an option");
    if (std::ranges::none_of(pass.options, [&](std::string_view option) {
          return option == name || option == Pass::kAnyOption;
        })) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the pass `", pass.name, "` has no option `", name, "`; it takes ",
          pass.options.empty() ? "none" : absl::StrJoin(pass.options, ", ")));
    }
    const auto [option, is_new] = step.options.try_emplace(std::string(name));
    if (!is_new) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the option `", name, "` of `", pass.name, "` is given twice"));
    }
    if (!Take('=')) return Expected("`=`");
    if (!Take('[')) return ParseNumber(option->second);
    if (Take(']')) return absl::OkStatus();
    do {
      WEFT_RETURN_IF_ERROR(ParseNumber(option->second));
    } while (Take(','));
    return Take(']') ? absl::OkStatus() : Expected("`]`");
  }

  absl::Status ParseNumber(std::vector<int64_t>& numbers) {
    const std::string_view start = rest_;
    if (absl::SimpleAtoi(std::string(TakeWord()), &numbers.emplace_back())) {
      return absl::OkStatus();
    }
    rest_ = start;
    return Expected("a 64-bit integer");
  }

  bool AtEnd() {
    while (!rest_.empty() && absl::ascii_isspace(rest_.front())) {
      rest_.remove_prefix(1);
    }
    return rest_.empty();
  }

  bool Take(char mark) {
    if (AtEnd() || rest_.front() != mark) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view TakeWord() {
    if (AtEnd()) return {};
    const auto* end = std::ranges::find_if_not(rest_, [](char c) {
      return absl::ascii_isalnum(c) || c == '-' || c == '_';
    });
    const std::string_view word(rest_.begin(), end);
    rest_.remove_prefix(word.size());
    return word;
  }

  absl::Status Expected(std::string_view what) {
    return absl::InvalidArgumentError(absl::StrCat(
        "expected ", what, " in the list of passes, ",
        AtEnd() ? "but it ends" : absl::StrCat("at `", rest_, "`")));
  }

  std::string_view rest_;
  List<Pass> known_;
};

}  // namespace

absl::StatusOr<Pipeline> ParsePipeline(std::string_view text,
                                       List<Pass> known) {
  return PipelineParser(text, known).Parse();
}

absl::Status RunPipeline(const Pipeline& pipeline, Module& module,
                         const PassContext& context,
                         const PipelineOptions& options) {
  using Clock = std::chrono::steady_clock;
  for (const auto& [pass, pass_options] : pipeline) {
    if (options.before_pass) options.before_pass(pass.name);
    const Clock::time_point start = Clock::now();
    WEFT_RETURN_IF_ERROR(pass.run(module, context, pass_options));
    const std::chrono::duration<double> time = Clock::now() - start;
    // First, so that `--print-after` can show a module that does not verify.
    if (options.after_pass) options.after_pass(pass.name, module, time.count());
    if (!options.verify_each) continue;
    if (const absl::Status status = Verify(module); !status.ok()) {
      return absl::InternalError(absl::StrCat(
          "the pass `", pass.name, "` broke the module: ", status.message()));
    }
  }
  return absl::OkStatus();
}

}  // namespace weft
