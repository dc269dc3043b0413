#include "transforms/schedule/plan.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

constexpr std::array<std::string_view, 5> NamesOf(Source /*any*/) {
  return {"in_place", "swept", "copied", "panels", "staged"};
}
constexpr std::array<std::string_view, 3> NamesOf(SumOrder /*any*/) {
  return {"plain", "as_defined", "blocks"};
}
constexpr std::array<std::string_view, 2> NamesOf(bool /*any*/) {
  return {"false", "true"};
}

// Calls `visit` with each field's name, and the field in each of the plans.
template <class F, class... Plans>
void ForEachField(F visit, Plans&... plans) {
  visit("winograd", plans.winograd...);
  visit("rfactor", plans.rfactor...);
  visit("dot_columns", plans.dot_columns...);
  visit("k_part", plans.k_part...);
  visit("tile", std::tie(plans.tile_rows, plans.tile_columns)...);
  visit("lanes", plans.lanes...);
  visit("a", plans.a...);
  visit("b", plans.b...);
  visit("dot", plans.dot...);
  visit("swaps_dot", plans.swaps_dot...);
  visit("guards_dot", plans.guards_dot...);
  visit("nibbles", plans.nibbles...);
  visit("k_unroll", plans.k_unroll...);
  visit("m_block", plans.m_block...);
  visit("n_block", plans.n_block...);
  visit("k_block", plans.k_block...);
  visit("prefetches", plans.prefetches...);
  visit("sum", plans.summation.order...);
  visit("sum_block", plans.summation.block...);
  visit("peeled", plans.peeled...);
  visit("masked", plans.masked...);
  visit("splits_rows", plans.splits_rows...);
  visit("unrolls_k", plans.unrolls_k...);
  visit("short_tiles", plans.short_tiles...);
  visit("single_row", plans.single_row...);
  visit("threads", plans.threads...);
}

std::string Write(int64_t number) { return absl::StrCat(number); }
std::string Write(const std::string& name) { return name; }
std::string Write(std::tuple<const int64_t&, const int64_t&> pair) {
  return absl::StrCat("[", std::get<0>(pair), ", ", std::get<1>(pair), "]");
}
template <class Choice>
std::string Write(Choice choice) {
  return std::string(NamesOf(choice)[static_cast<size_t>(choice)]);
}

// Each takes its value off the front of `words`, and says whether there was
// one.
using Words = List<std::string>;

bool Read(Words& words, std::string& name) {
  if (words.empty()) return false;
  name = words.front();
  words.remove_prefix(1);
  return true;
}
bool Read(Words& words, int64_t& number) {
  std::string digits;
  return Read(words, digits) && absl::SimpleAtoi(digits, &number) &&
         number >= 0;
}
bool Read(Words& words, std::tuple<int64_t&, int64_t&> pair) {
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

}  // namespace

std::string PrintPlan(const Plan& plan) {
  const Plan defaults;
  std::vector<std::string> fields;
  ForEachField(
      [&](std::string_view name, const auto& value, const auto& usual) {
        if (value != usual)
          fields.push_back(absl::StrCat(name, " = ", Write(value)));
      },
      plan, defaults);
  return absl::StrCat("plan(", absl::StrJoin(fields, ", "), ")");
}

absl::StatusOr<Plan> ParsePlan(std::string_view text) {
  if (!text.starts_with("plan(") || !text.ends_with(")"))
    return absl::InvalidArgumentError(
        "a plan is written `plan(name = value, ...)`");
  const std::vector<std::string> all = absl::StrSplit(
      std::string(text), absl::ByAnyChar("()[]=, \t\r\n"), absl::SkipEmpty());
  Plan plan;
  for (Words words = Words(all).subspan(1); !words.empty();) {
    std::string name;
    Read(words, name);
    std::optional<bool> is_valid;
    ForEachField(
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

absl::StatusOr<std::vector<Plan>> ParsePlans(std::string_view text) {
  std::vector<Plan> plans;
  for (size_t start = 0; (start = text.find_first_not_of("; \t\r\n")) !=
                         std::string_view::npos;) {
    const size_t end = std::min(text.find(')'), text.size() - 1) + 1;
    WEFT_ASSIGN_OR_RETURN(plans.emplace_back(),
                          ParsePlan(text.substr(start, end - start)));
    text.remove_prefix(end);
  }
  return plans;
}

std::string_view FirstDifference(const Plan& a, const Plan& b) {
  std::string_view first;
  ForEachField(
      [&](std::string_view name, const auto& one, const auto& other) {
        if (first.empty() && one != other) first = name;
      },
      a, b);
  return first;
}

}  // namespace weft
