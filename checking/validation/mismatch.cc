#include "checking/validation/mismatch.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "ir/text/printer.h"
#include "runtime/value_text.h"

namespace weft {
namespace {

constexpr size_t kLinesAround = 3;
constexpr size_t kMostLines = 60;

std::vector<std::string> LinesOf(const Module& module,
                                 const std::string& function) {
  Module shown = module;
  shown.RemoveIf([&](const Module::Entry& entry) {
    return !function.empty() && entry.name != function;
  });
  return absl::StrSplit(Print(shown, {.elide_constants = true}), '\n',
                        absl::SkipEmpty());
}

// All of a short text, and of a long one the part from where the other differs.
std::string Excerpt(const std::vector<std::string>& lines,
                    const std::vector<std::string>& other) {
  const size_t same = std::ranges::mismatch(lines, other).in1 - lines.begin();
  const size_t first =
      lines.size() <= kMostLines ? 0 : same - std::min(same, kLinesAround);
  const size_t past = std::min(lines.size(), first + kMostLines);
  std::string text = first > 0 ? "  ...\n" : "";
  for (size_t i = first; i < past; ++i)
    absl::StrAppend(&text, "  ", lines[i], "\n");
  return past < lines.size() ? text + "  ...\n" : text;
}

std::string LiteralOf(const Value& value) {
  return FormatValue(value, INT64_MAX);
}

}  // namespace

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

std::string Explain(const Mismatch& mismatch) {
  const bool is_pass = mismatch.pass != kBackEnd;
  std::string text =
      is_pass ? absl::StrCat("validation failed at the pass `", mismatch.pass,
                             "`, number ", mismatch.step, " of the pipeline\n")
              : "validation failed in code generation\n";
  if (!mismatch.function.empty())
    absl::StrAppend(&text, "function:   @", mismatch.function, "\n");
  if (mismatch.span.known())
    absl::StrAppend(&text, "place:      ", mismatch.span.Location(), "\n");
  if (!mismatch.rewrite.empty())
    absl::StrAppend(&text, "rewrite:    ", mismatch.rewrite, "\n");
  if (!mismatch.entry.empty()) {
    const auto append = [](std::string* out, const Value& arg) {
      *out += FormatValue(arg, 12);
    };
    absl::StrAppend(&text, "call:       @", mismatch.entry, "(",
                    absl::StrJoin(mismatch.args, ", ", append), ")\n");
  }
  absl::StrAppend(&text, "difference: ", mismatch.difference, "\n");
  const std::vector<std::string> before =
      LinesOf(mismatch.before, mismatch.function);
  if (!is_pass) return absl::StrCat(text, "compiled:\n", Excerpt(before, {}));
  const std::vector<std::string> after =
      LinesOf(mismatch.after, mismatch.function);
  return absl::StrCat(text, "before:\n", Excerpt(before, after), "after:\n",
                      Excerpt(after, before));
}

std::string Reproducer(const Mismatch& mismatch) {
  std::string text = mismatch.is_large ? "// targets: cpu\n" : "";
  const bool is_exact = !mismatch.tolerance;
  if (!is_exact)
    absl::StrAppend(&text, "// tolerance: ", mismatch.tolerance->rtol, " ",
                    mismatch.tolerance->atol, "\n");
  if (mismatch.pass != kBackEnd)
    absl::StrAppend(&text, "// passes: ", mismatch.pass, "\n");
  if (!mismatch.entry.empty()) {
    const auto append = [](std::string* out, const Value& arg) {
      *out += LiteralOf(arg);
    };
    absl::StrAppend(
        &text, "// run: ", Print(mismatch.input.Reference(mismatch.entry)), "(",
        absl::StrJoin(mismatch.args, ", ", append), ") ",
        is_exact ? "== " : "~= ", LiteralOf(mismatch.expected), "\n");
  }
  return text + Print(mismatch.input);
}

}  // namespace weft
