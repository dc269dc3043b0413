#include "transforms/schedule/gpu/fused_rows.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "transforms/schedule/gpu/grid_chooser.h"
#include "transforms/schedule/gpu/shared_fold.h"

namespace weft {
namespace {

// A row of this length is worth several groups, unless there are many rows.
constexpr int64_t kLongRow = 1 << 16;
constexpr int64_t kManyRows = 128;

// The work-items of a row store it, a vector each at a time.
Stmt SweepMap(const Stmt& body, const Loop& column, const FoldPlan& plan,
              const ResultBlock& rows, const Var& item) {
  const FusedLoops columns({column});
  const int64_t lanes = AsInt(column.extent) == 1 ? 1 : plan.fetch.lanes;
  const Var round = IndexVar("round");
  const Var lane = IndexVar("lane");
  const Expr vector = (round * plan.parts) + FloorMod(item, plan.parts);
  const Stmt one =
      If(Lt(vector, columns.extent(lanes)),
         EachLane(lane, lanes, columns.At(vector, lanes, lane, body)));
  return EachItem(
      item, plan.items(),
      rows.At(FloorDiv(item, plan.parts),
              For(round, CeilDiv(columns.extent(lanes), plan.parts), one)));
}

// One plan for all the stages, from the first statistic's length.
std::optional<FoldPlan> ChoosePlan(List<ChainStage> stages,
                                   const FusedLoops& rows,
                                   const GroupLimits& limits,
                                   Scheduler& scheduler) {
  std::optional<FoldPlan> plan;
  int64_t lanes = kGridLanes;
  for (const ChainStage& stage : stages) {
    std::optional<FoldPlan> own;
    if (stage.kind == ChainStage::Kind::kMap) {
      if (AsInt(stage.column.extent) == 1) continue;
      own = ChooseRowPlan(rows, FusedLoops({stage.column}), stage.body, limits,
                          scheduler);
    } else if (const auto nest = ReductionNest::Of(rows.loops(), stage.body)) {
      const std::optional<GridFold> fold = GridFold::Of(*nest, scheduler);
      if (!fold ||
          (fold->steps.estimate() >= kLongRow && rows.estimate() < kManyRows))
        return std::nullopt;
      own = ChooseRowPlan(rows, fold->steps, Evaluate(fold->term), limits,
                          scheduler);
      if (!plan) plan = own;
    }
    if (!own) return std::nullopt;
    lanes = std::min(lanes, own->fetch.lanes);
  }
  if (plan) plan->fetch.lanes = lanes;
  return plan;
}

}  // namespace

Stmt FuseRowStages(const RowChain& chain, size_t first, size_t end,
                   const GroupLimits& limits, Scheduler& scheduler) {
  const FusedLoops all(chain.rows);
  const std::optional<FoldPlan> plan =
      ChoosePlan(List<ChainStage>(chain.stages).subspan(first, end - first),
                 all, limits, scheduler);
  if (!plan) return {};
  const ResultBlock rows = {all, plan->results};
  const Var item = IndexVar("item");
  RowValues values(rows);
  std::vector<Stmt> sweeps;
  int64_t local_bytes = 0;
  for (size_t i = first; i < end; ++i) {
    const ChainStage& stage = chain.stages[i];
    const bool is_stored = chain.IsNeeded(i, end);
    if (stage.kind == ChainStage::Kind::kMap) {
      if (is_stored)
        sweeps.push_back(SweepMap(values.Inline(stage.body), stage.column,
                                  *plan, rows, item));
      values.AddMap(stage);
      continue;
    }
    const auto nest = values.AddStatistic(stage, is_stored);
    const auto fold = nest ? GridFold::Of(*nest, scheduler) : std::nullopt;
    if (!fold) return {};
    sweeps.push_back(FoldInGroup(*fold, *plan, rows, item));
    local_bytes += LocalBytes(*plan, fold->dtype()) + kLocalPadding;
  }
  if (values.is_too_large() ||
      local_bytes + values.LocalBytes() > limits.local_bytes)
    return {};
  scheduler.context().Remark(chain.stages[end - 1].span(), end - first,
                             " stages in one launch: ", PrintPlan(*plan));
  return Launch({rows.Blocks()},
                Sequence({values.Allocate(), Sequence(sweeps)}), scheduler);
}

}  // namespace weft
