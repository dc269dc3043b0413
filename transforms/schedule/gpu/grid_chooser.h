// Chooses the plans of reductions on a GPU, from their accesses, their sizes
// and the limits of a work-group.

#ifndef WEFT_TRANSFORMS_SCHEDULE_GPU_GRID_CHOOSER_H_
#define WEFT_TRANSFORMS_SCHEDULE_GPU_GRID_CHOOSER_H_

#include <cstdint>
#include <optional>

#include "target/group_limits.h"
#include "transforms/loop/primitives/legality.h"
#include "transforms/schedule/gpu/block_product.h"
#include "transforms/schedule/gpu/grid_plan.h"
#include "transforms/schedule/gpu/shared_fold.h"

namespace weft {

// Nothing if no block fits the limits.
std::optional<ProductPlan> ChooseProductPlan(const GridProduct& product,
                                             const GroupLimits& limits,
                                             Scheduler& scheduler);

// Why a user's plan cannot stand in for the chosen one.
Obstacle AgainstPlan(const GridProduct& product, const ProductPlan& chosen,
                     const ProductPlan& given, const GroupLimits& limits,
                     bool strict_fp);

// The plans of a product of scores, and of the product that takes its A from
// them. Both have blocks of `kAttentionRows` rows. `reads` is what is computed
// of each score.
inline constexpr int64_t kAttentionRows = 32;
struct AttentionPlans {
  ProductPlan scores;
  ProductPlan values;
};
std::optional<AttentionPlans> ChooseAttentionPlans(const GridProduct& scores,
                                                   const GridProduct& values,
                                                   const Stmt& reads,
                                                   const GroupLimits& limits,
                                                   Scheduler& scheduler);

// Nothing if a work-item for each result does as well.
std::optional<FoldPlan> ChooseFoldPlan(const GridFold& fold,
                                       const GroupLimits& limits,
                                       Scheduler& scheduler);

// For work-items that stand along `steps` and run `code`, in each of `rows`.
std::optional<FoldPlan> ChooseRowPlan(const FusedLoops& rows,
                                      const FusedLoops& steps, const Stmt& code,
                                      const GroupLimits& limits,
                                      Scheduler& scheduler);

// Each buffer in local memory may be padded by this much.
inline constexpr int64_t kLocalPadding = 128;

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_GPU_GRID_CHOOSER_H_
