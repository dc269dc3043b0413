#include "transforms/schedule/gpu/grid_plan.h"

#include <array>

#include "transforms/schedule/plan_text.h"

namespace weft {

constexpr std::array<std::string_view, 2> NamesOf(Along /*any*/) {
  return {"results", "steps"};
}

namespace {

constexpr auto kProductFields = [](auto visit, auto&... plans) {
  visit("items", std::tie(plans.item_rows, plans.item_columns)...);
  visit("tile", std::tie(plans.tile_rows, plans.tile_columns)...);
  visit("k_block", plans.k_block...);
  visit("buffers", plans.buffers...);
  visit("a_along", plans.a.along...);
  visit("a_lanes", plans.a.lanes...);
  visit("b_along", plans.b.along...);
  visit("b_lanes", plans.b.lanes...);
  visit("lanes", plans.lanes...);
  visit("k_part", plans.k_part...);
  visit("a_block", plans.a_block...);
};

constexpr auto kFoldFields = [](auto visit, auto&... plans) {
  visit("parts", plans.parts...);
  visit("results", plans.results...);
  visit("along", plans.fetch.along...);
  visit("lanes", plans.fetch.lanes...);
  visit("k_part", plans.k_part...);
};

}  // namespace

std::string PrintPlan(const ProductPlan& plan) {
  return plan_text::Print("grid", kProductFields, plan);
}

std::string PrintPlan(const FoldPlan& plan) {
  return plan_text::Print("fold", kFoldFields, plan);
}

absl::StatusOr<std::vector<ProductPlan>> ParseProductPlans(
    std::string_view text) {
  return plan_text::ParseAll<ProductPlan>("grid", kProductFields, text);
}

std::string_view FirstDifference(const ProductPlan& a, const ProductPlan& b) {
  return plan_text::FirstDifference(kProductFields, a, b);
}

}  // namespace weft
