#include "transforms/schedule/cpu/given_plans.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "ir/algebra/sums.h"
#include "transforms/loop/primitives/legality.h"
#include "transforms/schedule/cpu/tile/axes.h"
#include "transforms/schedule/cpu/tile/packing.h"

namespace weft {
namespace {

constexpr int64_t kMostTileRows = 16;
constexpr int64_t kMostVectorsInTile = 64;
constexpr int64_t kMostTilesInBlock = 1024;
constexpr int64_t kMostStepsInBlock = 1 << 20;

Obstacle AgainstRange(std::string_view field, int64_t value, int64_t least,
                      int64_t most) {
  if (value >= least && value <= most) return std::nullopt;
  return absl::StrCat("`", field, "` must be from ", least, " to ", most);
}

// Whether B may be read from panels or in place, as the plan likes.
bool HasChoiceOfB(const ReductionNest& nest, const Plan& chosen,
                  Scheduler& scheduler) {
  const TileAxes axes(nest);
  return (chosen.b == Source::kPanels || chosen.b == Source::kInPlace) &&
         chosen.a == Source::kInPlace && chosen.dot.empty() &&
         chosen.k_unroll == 0 && chosen.peeled == 0 && !chosen.masked &&
         axes.BroadcastsA() && CanPack(axes.product->b, nest, scheduler);
}

// `chosen`, with the fields of `given` that a user is free to set.
Plan WithFreeFields(const ReductionNest& nest, const Plan& chosen,
                    const Plan& given, Scheduler& scheduler) {
  Plan plan = chosen;
  if (plan.winograd > 0) return plan;
  plan.threads = given.threads;
  plan.prefetches &= given.prefetches;
  if (plan.rfactor > 0 && plan.dot_columns == 0) plan.rfactor = given.rfactor;
  if (plan.k_part > 0) plan.k_part = given.k_part;
  if (plan.tile_rows == 0) return plan;

  plan.tile_rows = given.tile_rows;
  plan.tile_columns = given.tile_columns;
  plan.m_block = given.m_block;
  if ((given.b == Source::kPanels || given.b == Source::kInPlace) &&
      HasChoiceOfB(nest, chosen, scheduler))
    plan.b = given.b;
  // Any of these may be turned off, and all belong to panels.
  for (bool Plan::* const flag : {&Plan::prefetches, &Plan::unrolls_k,
                                  &Plan::short_tiles, &Plan::single_row})
    plan.*flag &= given.*flag && plan.has_panels();
  plan.splits_rows &= given.splits_rows;
  if (plan.b == Source::kStaged || plan.k_unroll > 0 || plan.masked ||
      plan.splits_rows || plan.unrolls_k || TileAxes(nest).product == nullptr)
    return plan;
  plan.n_block = given.n_block;
  if (plan.summation.order != SumOrder::kAsDefined)
    plan.k_block = given.k_block;
  if (plan.b == Source::kPanels && plan.dot.empty())
    plan.prefetches = given.prefetches;
  return plan;
}

Obstacle AgainstTile(const ReductionNest& nest, const Plan& chosen,
                     const Plan& plan) {
  const TileAxes axes(nest);
  const int64_t most_rows = axes.rows.empty() ? 1 : kMostTileRows;
  if (plan.tile_rows < 1 || plan.tile_rows > most_rows)
    return absl::StrCat("`tile` must have from 1 to ", most_rows, " rows");
  if (plan.tile_columns < 1 || plan.tile_columns % plan.lanes != 0 ||
      plan.tile_vectors() > kMostVectorsInTile / plan.tile_rows) {
    return absl::StrCat("`tile` must be whole vectors of ", plan.lanes,
                        " lanes, and at most ", kMostVectorsInTile, " of them");
  }
  // Only panels are padded.
  const std::optional<int64_t> columns = AsInt(axes.column.extent);
  if (!plan.has_panels() &&
      (columns
           ? (*columns - plan.peeled) % plan.tile_columns != 0
           : chosen.has_panels() || plan.tile_columns != chosen.tile_columns))
    return "without panels, the width of `tile` must divide the columns";
  if (Obstacle wrong =
          AgainstRange("m_block", plan.m_block, 1, kMostTilesInBlock))
    return wrong;
  const int64_t most_across =
      std::max(chosen.n_block, 4 * kMostTilesInBlock / plan.m_block);
  if (Obstacle wrong = AgainstRange("n_block", plan.n_block, 1, most_across))
    return wrong;
  return AgainstRange("k_block", plan.k_block, plan.b == Source::kSwept ? 1 : 0,
                      kMostStepsInBlock);
}

Obstacle AgainstPlan(const ReductionNest& nest, const Plan& chosen,
                     const Plan& given, Scheduler& scheduler) {
  // One scalar loop for each result suits every nest.
  if (given == chosen || given == Plan{.threads = given.threads})
    return std::nullopt;
  const std::string_view fixed =
      FirstDifference(given, WithFreeFields(nest, chosen, given, scheduler));
  if (!fixed.empty())
    return absl::StrCat("`", fixed, "` cannot have that value");
  if (chosen.tile_rows > 0) return AgainstTile(nest, chosen, given);
  // A part is added in order, like one block of a long sum.
  if (chosen.k_part > 0)
    return AgainstRange("k_part", given.k_part, 1, kSumBlock);
  if (chosen.rfactor > 0 && !std::has_single_bit<uint64_t>(given.rfactor))
    return "`rfactor` must be a power of two";
  return chosen.rfactor > 0
             ? AgainstRange("rfactor", given.rfactor, 2, kMaxLanes)
             : std::nullopt;
}

}  // namespace

Plan GivenPlans::Take(const ReductionNest& nest, const Plan& chosen,
                      Scheduler& scheduler) {
  chosen_.push_back(chosen);
  if (chosen_.size() > given_.size()) return chosen;
  const Plan& given = given_[chosen_.size() - 1];
  const Obstacle obstacle = AgainstPlan(nest, chosen, given, scheduler);
  if (!obstacle) return given;
  misfit_.Update(absl::InvalidArgumentError(
      absl::StrCat(*obstacle, " in ", PrintPlan(given),
                   "; the automatic plan is ", PrintPlan(chosen))));
  return chosen;
}

absl::Status GivenPlans::status() const {
  if (chosen_.size() == given_.size()) return misfit_;
  return absl::InvalidArgumentError(absl::StrCat(
      "the number of reductions that take a plan is ", chosen_.size(),
      ", and the number of plans is ", given_.size()));
}

}  // namespace weft
