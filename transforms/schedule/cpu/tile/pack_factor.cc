#include "transforms/schedule/cpu/tile/pack_factor.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/buffers.h"
#include "transforms/schedule/cpu/transposed_map.h"

namespace weft {
namespace {

// With fewer rows than this, packing at run time costs more than it saves.
constexpr int64_t kLeastRowsToPack = 8;

}  // namespace

bool ShouldPack(const ProductNest& product, Scheduler& scheduler) {
  const Expr factor = product.SharedFactor();
  const Load load = product.SharedLoad();
  if (!load || load.predicate() || Contains<Checked>(factor)) {
    return false;
  }
  if (const Var& buffer = load.buffer().As<Var>();
      buffer.is_mutable() && !scheduler.IsConstant(buffer)) {
    // Only a plain copy may be of unwritten elements.
    const Site& site = scheduler.site();
    const Storage storage = site.StorageOf(buffer);
    const Var& result =
        StatementsOf(product.nest.body()).back().As<Store>().buffer();
    if (!factor.Is<Load>() || storage.may_be_absent ||
        storage.root == site.StorageOf(result).root)
      return false;
  }
  if (!scheduler.IsConstant(load.buffer()) &&
      EstimateTrips(product.rows, kTypicalExtent) < kLeastRowsToPack) {
    return false;
  }
  // Packing reads the factor even if there is no row to use it.
  Facts& facts = scheduler.facts();
  const Facts::Scope scope(facts);
  Expr packed_size = Index(1);
  for (LoopNest nest : {product.nest, product.Steps()}) {
    scheduler.Simplify(nest);
    for (const Loop& loop : nest.loops()) {
      if (!Uses(factor, loop.var)) continue;
      facts.LearnRange(loop.var, Index(0), loop.extent);
      packed_size = std::move(packed_size) * loop.extent;
    }
  }
  // A sliding window would be copied once for each of its positions.
  const List<Expr> dims = DimsOf(load.buffer());
  return facts.ProveLessOrEqual(packed_size, Product(dims)) &&
         std::ranges::equal(load.indices(), dims,
                            [&](const Expr& index, const Expr& extent) {
                              return facts.ProveInRange(index, extent);
                            });
}

PackedFactor PackSharedFactor(ProductNest& product, List<Var> before,
                              const Var& within, Scheduler& scheduler) {
  LoopNest steps = product.Steps();
  scheduler.Simplify(steps);
  const Expr factor = product.SharedFactorIn(steps.body());
  std::vector<Loop> order;
  for (const Var& var : before) order.push_back(product.nest.loop(var));
  for (const Loop& step : steps.loops()) {
    if (Uses(factor, step.var)) order.push_back(step);
  }
  order.push_back(product.nest.loop(within));
  const List<Loop> blocks = scheduler.blocks();
  const bool is_constant = scheduler.IsConstant(product.SharedLoad().buffer());
  const bool is_for_all_blocks =
      !blocks.empty() &&
      (is_constant || !product.SharedLoad().buffer().As<Var>().is_mutable()) &&
      std::ranges::none_of(order, [&](const Loop& loop) {
        return std::ranges::any_of(blocks, [&](const Loop& block) {
          return Uses(loop.extent, block.var);
        });
      });
  const size_t own_loops = order.size();
  for (const Loop& block : std::views::reverse(blocks)) {
    if (is_for_all_blocks && Uses(factor, block.var))
      order.insert(order.begin(), block);
  }
  const size_t outer_loops = before.size() + order.size() - own_loops;

  const Packing packing = Pack(factor, order, "packed");
  steps.set_body(Rewrite(steps.body(), Before{[&](const Expr& expr) {
                           return expr == factor ? Expr(packing.element)
                                                 : Expr();
                         }}));
  product.SetSteps(steps.Build());
  const auto schedule = [&] {
    LoopNest fill = packing.fill;
    const int64_t elements = EstimateTrips(fill.loops(), kTypicalExtent);
    if (!is_constant && product.broadcasts_rows) {
      if (Stmt turned = ScheduleTransposedMap(fill, scheduler)) return turned;
      // Whole panels need no clamp, and so are copied a vector at a time.
      const Expr width = fill.loops().back().extent;
      const Expr is_whole =
          Le((before.back() + 1) * width, product.column.extent);
      const Stmt copy = For(within, width, fill.body(), ForKind::kVectorized);
      fill = LoopNest({fill.loops().begin(), fill.loops().end() - 1},
                      If(is_whole, copy, For(within, width, fill.body())));
    }
    scheduler.Parallelize(fill, outer_loops,
                          elements / scheduler.LanesFor(product.nest.body()));
    return scheduler.VectorizeMarked(scheduler.Flatten(fill.Build()));
  };
  if (!is_for_all_blocks)
    return {packing.storage.buffer(),
            Sequence({packing.storage, Scope(schedule())})};
  scheduler.AddStage(packing.storage, schedule);
  return {packing.storage.buffer(), Stmt()};
}

}  // namespace weft
