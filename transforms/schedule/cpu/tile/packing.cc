#include "transforms/schedule/cpu/tile/packing.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/buffers.h"
#include "transforms/schedule/cpu/map_schedule.h"
#include "transforms/schedule/cpu/transposed_map.h"

namespace weft {
namespace {

bool ReadsMutable(const Expr& operand, const Scheduler& scheduler) {
  return Any(operand, [&](const Load& load) {
    return load.buffer().As<Var>().is_mutable() &&
           !scheduler.IsConstant(load.buffer());
  });
}

void AppendLoopsOf(const Expr& operand, List<Loop> loops,
                   std::vector<Loop>& used) {
  for (const Loop& loop : loops) {
    if (Uses(operand, loop.var)) used.push_back(loop);
  }
}

}  // namespace

bool IsConstant(const Expr& operand, const Scheduler& scheduler) {
  std::vector<Var> buffers;
  Walk<Sharing::kDag>(operand, [&](const Var& var) {
    if (var.type().Is<TensorType>()) buffers.push_back(var);
  });
  return !buffers.empty() && scheduler.IsConstant(buffers[0]) &&
         std::ranges::count(buffers, buffers[0]) == std::ssize(buffers);
}

bool CanPack(const Expr& operand, const ReductionNest& nest,
             Scheduler& scheduler) {
  if (Contains<Checked>(operand)) return false;
  // The copy reads the operand even if there is no result to use it.
  Facts& facts = scheduler.facts();
  const Facts::Scope scope(facts);
  Expr packed_size = Index(1);
  for (const List<Loop> loops :
       {List<Loop>(nest.loops), List<Loop>(nest.contraction->reduction)}) {
    LoopNest simple({loops.begin(), loops.end()}, Nop());
    scheduler.Simplify(simple);
    for (const Loop& loop : simple.loops()) {
      if (!Uses(operand, loop.var)) continue;
      facts.LearnRange(loop.var, Index(0), loop.extent);
      packed_size = std::move(packed_size) * loop.extent;
    }
  }
  const Site& site = scheduler.site();
  const auto may_change = [&](const Var& buffer) {
    const Storage storage = site.StorageOf(buffer);
    return storage.may_be_absent || Any(nest.epilogue, [&](const Store& store) {
             return site.StorageOf(store.buffer()).root == storage.root;
           });
  };
  bool is_small = false;
  const bool is_unsafe = Any(operand, [&](const Load& load) {
    const List<Expr> dims = DimsOf(load.buffer());
    // A sliding window would be copied once for each of its positions.
    is_small = is_small || facts.ProveLessOrEqual(packed_size, Product(dims));
    return load.predicate() ||
           (ReadsMutable(load, scheduler) &&
            may_change(load.buffer().As<Var>())) ||
           !std::ranges::equal(load.indices(), dims,
                               [&](const Expr& index, const Expr& extent) {
                                 return facts.ProveInRange(index, extent);
                               });
  });
  return !is_unsafe && is_small;
}

// Only a plain copy may be of elements that are unwritten, as they may be where
// the nest has no term.
Stmt Packer::IfAnyTerm(const Expr& operand, Stmt fill) const {
  if (operand.Is<Load>() || !ReadsMutable(operand, scheduler_)) return fill;
  Expr has_terms = Bool(true);
  for (const List<Loop> loops : {List<Loop>(nest_.loops), k_}) {
    for (const Loop& loop : loops)
      has_terms = And(std::move(has_terms), Gt(loop.extent, 0));
  }
  return AsInt(has_terms) == 1 ? std::move(fill)
                               : If(has_terms, std::move(fill));
}

PackedOperand Packer::CopyA(const Expr& a) const {
  std::vector<Loop> order;
  AppendLoopsOf(a, nest_.loops, order);
  AppendLoopsOf(a, k_, order);
  const Packing packing = Pack(a, order, "decoded");
  return {
      packing.element,
      Sequence({packing.storage,
                Scope(IfAnyTerm(a, ScheduleMap(packing.fill, scheduler_)))})};
}

PackedOperand Packer::CopyB(const Expr& b) const {
  return PackB(b, axes_.outer, axes_.column, Expr());
}

PackedOperand Packer::CutBIntoPanels(const Expr& b, int64_t width,
                                     const PanelPosition& position) const {
  const Expr& columns = axes_.column.extent;
  const std::optional<Polynomial> whole =
      Polynomial::Of(columns).ExactlyDividedBy(Polynomial(width));
  std::vector<Loop> before = axes_.outer;
  before.push_back(
      {position.panel, whole ? whole->ToExpr() : CeilDiv(columns, width)});
  const Expr column = (position.panel * width) + position.column;
  return PackB(Substitute(b, axes_.column.var,
                          whole ? column : Min(column, columns - 1)),
               std::move(before), {position.column, Index(width)},
               Le((position.panel + 1) * width, columns));
}

PackedOperand Packer::PackB(const Expr& b, std::vector<Loop> before,
                            const Loop& last,
                            const Expr& is_whole_panel) const {
  std::vector<Loop> order = before;
  AppendLoopsOf(b, k_, order);
  order.push_back(last);
  // What does not change from block to block is packed once, ahead of them all.
  const List<Loop> blocks = scheduler_.blocks();
  const bool is_for_all_blocks =
      !blocks.empty() && !ReadsMutable(b, scheduler_) &&
      std::ranges::none_of(order, [&](const Loop& loop) {
        return std::ranges::any_of(blocks, [&](const Loop& block) {
          return Uses(loop.extent, block.var);
        });
      });
  std::vector<Loop> around;
  if (is_for_all_blocks) AppendLoopsOf(b, blocks, around);
  order.insert(order.begin(), around.begin(), around.end());

  const Packing packing = Pack(b, order, "packed");
  const auto schedule = [&] {
    LoopNest fill = packing.fill;
    const int64_t elements = EstimateTrips(fill.loops(), kTypicalExtent);
    if (is_whole_panel && !IsConstant(b, scheduler_)) {
      if (Stmt turned = ScheduleTransposedMap(fill, scheduler_)) return turned;
      // Whole panels need no clamp, and so are copied a vector at a time.
      fill = LoopNest(
          {fill.loops().begin(), fill.loops().end() - 1},
          If(is_whole_panel,
             For(last.var, last.extent, fill.body(), ForKind::kVectorized),
             For(last.var, last.extent, fill.body())));
    }
    scheduler_.Parallelize(fill, around.size() + before.size(),
                           elements / scheduler_.LanesFor(nest_.Body()));
    return scheduler_.VectorizeMarked(scheduler_.Flatten(fill.Build()));
  };
  if (!is_for_all_blocks)
    return {packing.element,
            Sequence({packing.storage, Scope(IfAnyTerm(b, schedule()))})};
  scheduler_.AddStage(packing.storage, schedule);
  return {packing.element, Stmt()};
}

}  // namespace weft
