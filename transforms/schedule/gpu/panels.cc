#include "transforms/schedule/gpu/panels.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/facts.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/buffers.h"
#include "transforms/schedule/gpu/work_items.h"

namespace weft {
namespace {

// A shorter axis fills no sector.
constexpr int64_t kLeastExtent = 8;

// The axis of `load` that follows the innermost loop that it uses, step for
// step.
std::optional<size_t> AxisOfResults(const Load& load, List<Loop> loops) {
  const auto loop =
      std::find_if(loops.rbegin(), loops.rend(),
                   [&](const Loop& each) { return Uses(load, each.var); });
  if (loop == loops.rend()) return std::nullopt;
  const auto moves = [&](const Expr& index) { return Uses(index, loop->var); };
  const List<Expr> indices = load.indices();
  if (std::ranges::count_if(indices, moves) != 1) return std::nullopt;
  const size_t axis = std::ranges::find_if(indices, moves) - indices.begin();
  if (moves(CanonicalDimension(indices[axis] - loop->var)) ||
      AsInt(DimsOf(load.buffer())[axis]).value_or(0) < kLeastExtent)
    return std::nullopt;
  return axis;
}

int64_t PanelWidth(const Expr& buffer, size_t axis) {
  return std::min<int64_t>(
      kWarpSize, std::bit_ceil<uint64_t>(*AsInt(DimsOf(buffer)[axis])));
}

// The last panel repeats the last result.
Packing PackAlong(const Expr& buffer, size_t axis) {
  const List<Expr> dims = DimsOf(buffer);
  const int64_t width = PanelWidth(buffer, axis);
  const Loop panel = {IndexVar("panel"), CeilDiv(dims[axis], width)};
  const Loop within = {IndexVar("within"), Index(width)};
  std::vector<Loop> loops = {panel};
  std::vector<Expr> indices;
  for (size_t d = 0; d < dims.size(); ++d) {
    if (d == axis) {
      indices.push_back(Min((panel.var * width) + within.var, dims[d] - 1));
    } else {
      loops.push_back({IndexVar("i"), dims[d]});
      indices.push_back(loops.back().var);
    }
  }
  loops.push_back(within);
  return Pack(Load(buffer, indices), loops, "panels");
}

}  // namespace

Panels PackWeights(const ReductionNest& nest, Scheduler& scheduler) {
  const auto is_weight = [&](const Load& load) {
    const auto& type = load.buffer().type().As<TensorType>();
    return scheduler.IsConstant(load.buffer()) && type.static_shape() &&
           load.indices().size() > 1 && load.indices().size() < kMaxRank &&
           !load.predicate() && !Contains<Checked>(load) &&
           std::ranges::all_of(load.indices(), IsStable) &&
           std::ranges::any_of(
               nest.contraction->reduction,
               [&](const Loop& loop) { return Uses(load, loop.var); });
  };
  std::vector<Stmt> stages;
  absl::flat_hash_map<std::pair<Expr, size_t>, Var> packed;
  const Stmt body = Rewrite(nest.Body(), [&](Load load) {
    const std::optional<size_t> axis =
        is_weight(load) ? AxisOfResults(load, nest.loops) : std::nullopt;
    if (!axis) return load;
    Var& panels = packed[{load.buffer(), *axis}];
    if (!panels) {
      const Packing packing = PackAlong(load.buffer(), *axis);
      stages.insert(stages.end(),
                    {packing.storage, Scope(packing.fill.Build())});
      panels = packing.storage.buffer();
    }
    const int64_t width = PanelWidth(load.buffer(), *axis);
    std::vector<Expr> indices(load.indices().begin(), load.indices().end());
    const Expr result = indices[*axis];
    indices.erase(indices.begin() + static_cast<ptrdiff_t>(*axis));
    indices.insert(indices.begin(), FloorDiv(result, width));
    indices.push_back(FloorMod(result, width));
    return WithSpan(Load(panels, indices), load.span());
  });
  return {Sequence(stages), body};
}

}  // namespace weft
