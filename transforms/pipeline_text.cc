// Pipelines as text.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "ir/text/nearest_name.h"
#include "runtime/status_macros.h"
#include "transforms/pass_manager.h"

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

bool Has(List<std::string_view> names, std::string_view name) {
  return std::ranges::count(names, name) > 0;
}

// What becomes of one step of the default pipeline.
struct Place {
  Pipeline before;
  Pipeline instead;
  Pipeline after;
  bool is_dropped = false;
};

class PipelineParser {
 public:
  PipelineParser(std::string_view text, List<Pass> known,
                 const Pipeline* defaults)
      : rest_(text), known_(known), defaults_(defaults) {}

  absl::StatusOr<Pipeline> Parse() {
    Pipeline pipeline;
    if (AtEnd()) return pipeline;
    do {
      const std::string_view name = TakeWord();
      if (name == "default" && defaults_ != nullptr) {
        WEFT_RETURN_IF_ERROR(ParseDefault(pipeline));
      } else {
        WEFT_ASSIGN_OR_RETURN(pipeline.emplace_back(), ParseStep(name));
      }
    } while (Take(','));
    if (!AtEnd()) return Expected("`,`");
    return pipeline;
  }

 private:
  absl::Status ParseDefault(Pipeline& pipeline) {
    std::vector<Place> places(defaults_->size());
    if (Take('(') && !Take(')')) {
      do {
        WEFT_RETURN_IF_ERROR(ParseEdit(places));
      } while (Take(','));
      if (!Take(')')) return Expected("`)`");
    }
    for (size_t i = 0; i < places.size(); ++i) {
      Place& place = places[i];
      if (!place.is_dropped) place.instead = {(*defaults_)[i]};
      for (const Pipeline& part : {place.before, place.instead, place.after})
        pipeline.insert(pipeline.end(), part.begin(), part.end());
    }
    return absl::OkStatus();
  }

  absl::Status ParseEdit(std::vector<Place>& places) {
    const std::string_view start = rest_;
    const std::string_view verb = TakeWord();
    const bool inserts = verb == "before" || verb == "after";
    if (!inserts && verb != "skip" && verb != "replace") {
      rest_ = start;
      return Expected(
          "`skip PASS`, `before PASS: …`, `after PASS: …` or `replace PASS: "
          "…`");
    }
    const std::string_view name = TakeWord();
    if (name.empty()) return Expected("the name of a pass");
    Pipeline added;
    if (verb != "skip") {
      if (!Take(':')) return Expected("`:`");
      WEFT_ASSIGN_OR_RETURN(added.emplace_back(), ParseStep(TakeWord()));
    }
    bool is_found = false;
    for (size_t i = 0; i < places.size() && !(inserts && is_found); ++i) {
      if ((*defaults_)[i].pass.name != name) continue;
      is_found = true;
      Place& place = places[i];
      place.is_dropped |= !inserts;
      Pipeline& part = !inserts          ? place.instead
                       : verb == "after" ? place.after
                                         : place.before;
      part.insert(part.end(), added.begin(), added.end());
    }
    if (is_found) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat(
        "`default` has no pass `", name, "` under these options; it is ",
        PrintPipeline(*defaults_)));
  }

  absl::StatusOr<PipelineStep> ParseStep(std::string_view name) {
    if (name.empty()) return Expected("the name of a pass");
    if (name == "default")
      return absl::InvalidArgumentError(
          "`default` cannot stand here; name its passes");
    const Pass* pass = std::ranges::find(known_, name, &Pass::name);
    if (pass == known_.end()) return UnknownPass(name, known_);
    PipelineStep step = {*pass, {}};
    if (!Take('(') || Take(')')) return step;
    do {
      WEFT_RETURN_IF_ERROR(ParseOption(*pass, step.options));
    } while (Take(','));
    if (!Take(')')) return Expected("`)`");
    return step;
  }

  absl::Status ParseOption(const Pass& pass, PassOptions& options) {
    const std::string name(TakeWord());
    if (name.empty()) return Expected("the name of an option");
    std::vector<std::string_view> names = pass.options;
    for (const auto& more : {pass.float_options, pass.string_options})
      names.insert(names.end(), more.begin(), more.end());
    if (!Has(names, name) && !Has(names, Pass::kAnyOption)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the pass `", pass.name, "` has no option `", name, "`; it takes ",
          names.empty() ? "none" : absl::StrJoin(names, ", ")));
    }
    if (options.contains(name) || options.floats.contains(name) ||
        options.strings.contains(name)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the option `", name, "` of `", pass.name, "` is given twice"));
    }
    if (!Take('=')) return Expected("`=`");
    if (Has(pass.float_options, name)) return ParseFloat(options.floats[name]);
    if (Has(pass.string_options, name))
      return ParseString(options.strings[name]);
    std::vector<int64_t>& numbers = options[name];
    if (!Take('[')) return ParseInteger(numbers.emplace_back());
    if (Take(']')) return absl::OkStatus();
    do {
      WEFT_RETURN_IF_ERROR(ParseInteger(numbers.emplace_back()));
    } while (Take(','));
    return Take(']') ? absl::OkStatus() : Expected("`]`");
  }

  absl::Status ParseInteger(int64_t& number) {
    const std::string_view start = rest_;
    if (absl::SimpleAtoi(std::string(TakeWord(".")), &number))
      return absl::OkStatus();
    rest_ = start;
    return Expected("a 64-bit integer");
  }

  absl::Status ParseFloat(double& number) {
    const std::string_view start = rest_;
    if (absl::SimpleAtod(std::string(TakeWord(".+")), &number) &&
        !std::isnan(number))
      return absl::OkStatus();
    rest_ = start;
    return Expected("a number");
  }

  // A word or a path needs no quotes.
  absl::Status ParseString(std::string& text) {
    const char quote = Take('"') ? '"' : Take('\'') ? '\'' : '\0';
    if (quote == '\0') {
      text = TakeWord("./");
      return text.empty() ? Expected("a string") : absl::OkStatus();
    }
    for (; !rest_.empty() && rest_[0] != quote; rest_.remove_prefix(1)) {
      if (rest_.starts_with("\\\\") ||
          rest_.starts_with(std::string{'\\', quote}))
        rest_.remove_prefix(1);
      text += rest_[0];
    }
    return Take(quote) ? absl::OkStatus() : Expected("the end of the string");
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

  std::string_view TakeWord(std::string_view also = "") {
    if (AtEnd()) return {};
    const auto* end = std::ranges::find_if_not(rest_, [&](char c) {
      return absl::ascii_isalnum(c) || c == '-' || c == '_' ||
             also.find(c) != std::string_view::npos;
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
  const Pipeline* defaults_;
};

std::string PrintFloat(double number) {
  const std::string brief = absl::StrCat(number);
  double read = 0;
  return absl::SimpleAtod(brief, &read) && read == number
             ? brief
             : absl::StrFormat("%.17g", number);
}

std::string PrintStep(const PipelineStep& step) {
  std::vector<std::string> options;
  for (const auto& [name, numbers] : step.options) {
    const bool is_list = numbers.size() != 1;
    options.push_back(absl::StrCat(name, is_list ? "=[" : "=",
                                   absl::StrJoin(numbers, ", "),
                                   is_list ? "]" : ""));
  }
  for (const auto& [name, number] : step.options.floats)
    options.push_back(absl::StrCat(name, "=", PrintFloat(number)));
  for (const auto& [name, text] : step.options.strings) {
    options.push_back(absl::StrCat(
        name, "=\"",
        absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}}), "\""));
  }
  return options.empty() ? std::string(step.pass.name)
                         : absl::StrCat(step.pass.name, "(",
                                        absl::StrJoin(options, ", "), ")");
}

}  // namespace

absl::StatusOr<Pipeline> ParsePipeline(std::string_view text, List<Pass> known,
                                       const Pipeline* defaults) {
  return PipelineParser(text, known, defaults).Parse();
}

std::string PrintPipeline(const Pipeline& pipeline) {
  return absl::StrJoin(pipeline, ", ",
                       [](std::string* out, const PipelineStep& step) {
                         *out += PrintStep(step);
                       });
}

}  // namespace weft
