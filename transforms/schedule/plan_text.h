// The text form of any kind of plan: `keyword(name = value, ...)`, without the
// fields that have their defaults.
//
// A kind gives its `fields` as a lambda. That takes a visitor and any number of
// plans, and calls the visitor with each field's name and that field of each
// plan. An enum has a function `NamesOf`.

#ifndef WEFT_TRANSFORMS_SCHEDULE_PLAN_TEXT_H_
#define WEFT_TRANSFORMS_SCHEDULE_PLAN_TEXT_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/types/span.h"
#include "runtime/status_macros.h"

namespace weft::plan_text {

constexpr std::array<std::string_view, 2> NamesOf(bool /*any*/) {
  return {"false", "true"};
}

inline std::string Write(int64_t number) { return absl::StrCat(number); }
inline std::string Write(const std::string& name) { return name; }
inline std::string Write(std::tuple<const int64_t&, const int64_t&> pair) {
  return absl::StrCat("[", std::get<0>(pair), ", ", std::get<1>(pair), "]");
}
template <class Choice>
std::string Write(Choice choice) {
  return std::string(NamesOf(choice)[static_cast<size_t>(choice)]);
}

// Each `Read` takes its value off the front of the words, and says whether
// there was one.
using Words = absl::Span<const std::string>;

inline bool Read(Words& words, std::string& name) {
  if (words.empty()) return false;
  name = words.front();
  words.remove_prefix(1);
  return true;
}
inline bool Read(Words& words, int64_t& number) {
  std::string digits;
  return Read(words, digits) && absl::SimpleAtoi(digits, &number) &&
         number >= 0;
}
inline bool Read(Words& words, std::tuple<int64_t&, int64_t&> pair) {
  return Read(words, std::get<0>(pair)) && Read(words, std::get<1>(pair));
}
template <class Choice>
  requires requires(Choice choice) { NamesOf(choice); }
bool Read(Words& words, Choice& choice) {
  std::string name;
  if (!Read(words, name)) return false;
  const auto names = NamesOf(choice);
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) choice = static_cast<Choice>(found - names.begin());
  return found != names.end();
}

template <class P, class Fields>
std::string Print(std::string_view keyword, Fields fields, const P& plan) {
  const P defaults;
  std::vector<std::string> given;
  fields(
      [&](std::string_view name, const auto& value, const auto& usual) {
        if (value != usual)
          given.push_back(absl::StrCat(name, " = ", Write(value)));
      },
      plan, defaults);
  return absl::StrCat(keyword, "(", absl::StrJoin(given, ", "), ")");
}

template <class P, class Fields>
absl::StatusOr<P> Parse(std::string_view keyword, Fields fields,
                        std::string_view text) {
  if (!text.starts_with(absl::StrCat(keyword, "(")) || !text.ends_with(")"))
    return absl::InvalidArgumentError(
        absl::StrCat("a plan is written `", keyword, "(name = value, ...)`"));
  const std::vector<std::string> all = absl::StrSplit(
      std::string(text), absl::ByAnyChar("()[]=, \t\r\n"), absl::SkipEmpty());
  P plan;
  for (Words words = Words(all).subspan(1); !words.empty();) {
    std::string name;
    Read(words, name);
    std::optional<bool> is_valid;
    fields(
        [&](std::string_view each, auto&& field) {
          if (each == name) is_valid = Read(words, field);
        },
        plan);
    if (!is_valid)
      return absl::InvalidArgumentError(
          absl::StrCat("a plan has no field `", name, "`"));
    if (!*is_valid)
      return absl::InvalidArgumentError(
          absl::StrCat("the plan has a wrong value for `", name, "`"));
  }
  return plan;
}

// Any number of plans, with white space or `;` between them.
template <class P, class Fields>
absl::StatusOr<std::vector<P>> ParseAll(std::string_view keyword, Fields fields,
                                        std::string_view text) {
  std::vector<P> plans;
  for (size_t start = 0; (start = text.find_first_not_of("; \t\r\n")) !=
                         std::string_view::npos;) {
    const size_t end = std::min(text.find(')'), text.size() - 1) + 1;
    WEFT_ASSIGN_OR_RETURN(
        plans.emplace_back(),
        Parse<P>(keyword, fields, text.substr(start, end - start)));
    text.remove_prefix(end);
  }
  return plans;
}

// The name of the first field in which two plans differ, or "".
template <class P, class Fields>
std::string_view FirstDifference(Fields fields, const P& a, const P& b) {
  std::string_view first;
  fields(
      [&](std::string_view name, const auto& one, const auto& other) {
        if (first.empty() && one != other) first = name;
      },
      a, b);
  return first;
}

}  // namespace weft::plan_text

#endif  // WEFT_TRANSFORMS_SCHEDULE_PLAN_TEXT_H_
