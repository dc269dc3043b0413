#include "transforms/schedule/plan.h"

#include <array>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "transforms/schedule/plan_text.h"

namespace weft {

constexpr std::array<std::string_view, 5> NamesOf(Source /*any*/) {
  return {"in_place", "swept", "copied", "panels", "staged"};
}
constexpr std::array<std::string_view, 3> NamesOf(SumOrder /*any*/) {
  return {"plain", "as_defined", "blocks"};
}

namespace {

constexpr auto kFields = [](auto visit, auto&... plans) {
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
};

}  // namespace

std::string PrintPlan(const Plan& plan) {
  return plan_text::Print("plan", kFields, plan);
}

absl::StatusOr<Plan> ParsePlan(std::string_view text) {
  return plan_text::Parse<Plan>("plan", kFields, text);
}

absl::StatusOr<std::vector<Plan>> ParsePlans(std::string_view text) {
  return plan_text::ParseAll<Plan>("plan", kFields, text);
}

std::string_view FirstDifference(const Plan& a, const Plan& b) {
  return plan_text::FirstDifference(kFields, a, b);
}

}  // namespace weft
