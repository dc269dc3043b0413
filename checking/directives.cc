#include "checking/directives.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "driver/compile.h"
#include "driver/target_names.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

// Where the text of the line's comment starts, or the line's length.
size_t FindComment(std::string_view line) {
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    if (quote == 0 && line.substr(i).starts_with("//")) return i + 2;
    if (quote != 0 && line[i] == '\\') {
      ++i;
    } else if (line[i] == quote) {
      quote = 0;
    } else if (quote == 0 && (line[i] == '"' || line[i] == '`')) {
      quote = line[i];
    }
  }
  return line.size();
}

absl::Status ParseCall(LiteralReader& reader, auto& directive) {
  directive.span = reader.Here();
  if (!reader.Take("@")) return reader.Expected("a call such as `@f(1, 2)`");
  WEFT_ASSIGN_OR_RETURN(directive.entry, reader.ReadName());
  if (!LiteralReader(reader).Take("(")) return reader.Expected("`(`");
  WEFT_ASSIGN_OR_RETURN(Literal args, reader.Read());
  directive.args = std::move(args.items);
  return absl::OkStatus();
}

absl::StatusOr<RunDirective> ParseRun(LiteralReader reader) {
  using enum RunDirective::Expects;
  RunDirective run;
  WEFT_RETURN_IF_ERROR(ParseCall(reader, run));
  if (reader.Take("~=")) {
    run.expects = kApproximately;
  } else if (reader.Take("fails")) {
    run.expects = kFailure;
    if (!LiteralReader(reader).Take("\"")) {
      return reader.Expected("a part of the message, in quotes");
    }
  } else if (!reader.Take("==")) {
    return reader.Expected("`==`, `~=` or `fails`");
  }
  WEFT_ASSIGN_OR_RETURN(run.expected, reader.Read());
  if (!reader.AtEnd()) return reader.Expected("the end of the line");
  return run;
}

absl::StatusOr<WarpsDirective::Bound> ParseBound(LiteralReader& reader) {
  const Span span = reader.Here();
  const std::string name = reader.ReadName().value_or("");
  const List<warps::Figure> figures = warps::AllFigures();
  const auto* figure = std::ranges::find(figures, name, &warps::Figure::name);
  if (figure == figures.end()) {
    const auto append = [](std::string* out, const warps::Figure& each) {
      *out += each.name;
    };
    return ErrorAt(span, "expected one of ",
                   absl::StrJoin(figures, ", ", append));
  }
  const bool is_at_most = reader.Take("<=");
  const bool is_at_least = !is_at_most && reader.Take(">=");
  if (!is_at_most && !is_at_least && !reader.Take("=="))
    return reader.Expected("`==`, `<=` or `>=`");
  WEFT_ASSIGN_OR_RETURN(const Literal word, reader.Read());
  double number = 0;
  if (!absl::SimpleAtod(word.text, &number) || !std::isfinite(number))
    return ErrorAt(word.span, "expected a number");
  return WarpsDirective::Bound{span, figure, is_at_most ? -INFINITY : number,
                               is_at_least ? INFINITY : number};
}

absl::StatusOr<WarpsDirective> ParseWarps(LiteralReader reader) {
  WarpsDirective directive;
  WEFT_RETURN_IF_ERROR(ParseCall(reader, directive));
  do {
    WEFT_ASSIGN_OR_RETURN(directive.bounds.emplace_back(), ParseBound(reader));
  } while (reader.Take(","));
  if (!reader.AtEnd()) return reader.Expected("`,` or the end of the line");
  return directive;
}

absl::StatusOr<PassesDirective> ParsePasses(std::string_view text, Span span) {
  const std::string list(
      absl::StripAsciiWhitespace(text.substr(0, text.find("//"))));
  const Span start = LiteralReader(text, span).Here();
  if (list.empty()) return ErrorAt(start, "expected a list of passes");
  absl::StatusOr<Pipeline> pipeline = ParsePipeline(list, CompileOptions());
  if (!pipeline.ok()) return Locate(pipeline.status(), start);
  return PassesDirective{list, *std::move(pipeline)};
}

absl::Status ParseText(std::string_view comment, Span span, bool is_wanted,
                       Directives& all) {
  const std::string text(
      absl::StripAsciiWhitespace(comment.substr(comment.find(':') + 1)));
  if (text.empty()) return ErrorAt(span, "expected the text to look for");
  if (all.pipelines.empty()) {
    return ErrorAt(span, "this line needs a `// passes:` line before it");
  }
  all.pipelines.back().texts.push_back({span, text, is_wanted});
  return absl::OkStatus();
}

absl::Status ParseTargets(LiteralReader reader, std::vector<Target>& targets) {
  do {
    const Span span = reader.Here();
    WEFT_ASSIGN_OR_RETURN(const std::string name, reader.ReadName());
    const auto* found = std::ranges::find(kTargets, name, &NamedTarget::name);
    if (found == kTargets.end()) {
      return ErrorAt(span, "unknown target `", name, "`");
    }
    targets.push_back(found->target);
  } while (reader.Take(","));
  return reader.AtEnd() ? absl::OkStatus() : reader.Expected("`,`");
}

absl::Status ParseTolerance(std::string_view text, Span span,
                            Tolerance& tolerance) {
  const std::vector<std::string> words = absl::StrSplit(
      std::string(text), absl::ByAnyChar(" \t"), absl::SkipEmpty());
  const auto read = [](const std::string& word, double& number) {
    return absl::SimpleAtod(word, &number) && std::isfinite(number) &&
           number >= 0;
  };
  if (words.size() == 2 && read(words[0], tolerance.rtol) &&
      read(words[1], tolerance.atol))
    return absl::OkStatus();
  return ErrorAt(span, "expected rtol and atol, as in `// tolerance: 1e-5 0`");
}

// Such as `RUN: @f()` or `run @f()`, which would otherwise test nothing.
bool ResemblesRun(std::string_view comment) {
  const std::string lowered = absl::AsciiStrToLower(comment);
  LiteralReader reader(lowered, Span());
  if (!reader.Take("run")) return false;
  reader.Take(":");
  return reader.Take("@");
}

absl::Status ParseComment(std::string_view comment, Span span,
                          Directives& all) {
  LiteralReader reader(comment, span);
  if (reader.Take("run:")) {
    WEFT_ASSIGN_OR_RETURN(all.runs.emplace_back(), ParseRun(reader));
  } else if (reader.Take("warps:")) {
    WEFT_ASSIGN_OR_RETURN(all.warps.emplace_back(), ParseWarps(reader));
  } else if (reader.Take("passes:")) {
    const size_t rest = comment.find(':') + 1;
    WEFT_ASSIGN_OR_RETURN(
        all.pipelines.emplace_back(),
        ParsePasses(comment.substr(rest), span.Advanced(rest)));
  } else if (const bool has = reader.Take("has:");
             has || reader.Take("lacks:")) {
    return ParseText(comment, span, has, all);
  } else if (reader.Take("targets:")) {
    if (all.targets) return ErrorAt(span, "a file has one `// targets:` line");
    return ParseTargets(reader, all.targets.emplace());
  } else if (reader.Take("tolerance:")) {
    return ParseTolerance(comment.substr(comment.find(':') + 1), span,
                          all.tolerance);
  } else if (ResemblesRun(comment)) {
    return ErrorAt(reader.Here(), "a test starts with exactly `// run:`");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Directives> ParseDirectives(std::string_view text,
                                           std::string_view file_name) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const Span start = Span::OfSource(file_name, text);
  Directives directives;
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find_first_of("\r\n", begin), text.size());
    const size_t comment = begin + FindComment(text.substr(begin, end - begin));
    WEFT_RETURN_IF_ERROR(ParseComment(text.substr(comment, end - comment),
                                      start.Advanced(comment), directives));
    begin = end + 1;
  }
  return directives;
}

}  // namespace weft
