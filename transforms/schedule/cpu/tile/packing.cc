#include "transforms/schedule/cpu/tile/packing.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "ops/elements.h"
#include "transforms/loop/primitives/buffers.h"
#include "transforms/loop/primitives/strides.h"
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

int64_t CountLoopsIn(const Node& code, const ReductionNest& nest) {
  const auto is_used = [&](const Loop& loop) { return Uses(code, loop.var); };
  return std::ranges::count_if(nest.loops, is_used) +
         std::ranges::count_if(nest.contraction->reduction, is_used);
}

// Learns the ranges of the loops that `operand` uses, and gives their points.
Expr LearnLoopsOf(const Expr& operand, const ReductionNest& nest,
                  Scheduler& scheduler) {
  Expr points = Index(1);
  for (const List<Loop> loops :
       {List<Loop>(nest.loops), List<Loop>(nest.contraction->reduction)}) {
    LoopNest simple({loops.begin(), loops.end()}, Nop());
    scheduler.Simplify(simple);
    for (const Loop& loop : simple.loops()) {
      if (!Uses(operand, loop.var)) continue;
      scheduler.facts().LearnRange(loop.var, Index(0), loop.extent);
      points = std::move(points) * loop.extent;
    }
  }
  return points;
}

// The load of a sliding window, in an operand that depends on no loop but
// through it. Otherwise null.
Load WindowIn(const Expr& operand, const ReductionNest& nest) {
  Load window;
  const Expr rest = Rewrite(operand, Before{[&](const Load& load) -> Expr {
                              if (window || CountLoopsIn(load, nest) == 0)
                                return load;
                              window = load;
                              return Number(load.type(), 0);
                            }});
  if (!window || CountLoopsIn(rest, nest) > 0 ||
      window.buffer().As<Var>().is_mutable() || window.indices().empty())
    return {};
  const List<Expr> outer = window.indices().first(window.indices().size() - 1);
  const bool slides = std::ranges::any_of(
      outer, [&](const Expr& index) { return CountLoopsIn(index, nest) > 1; });
  return slides && !Uses(Shape(outer), nest.contraction->reduction.back().var)
             ? window
             : Load();
}

// `value`, or 0 where `position` has passed `extent`, as it may in the last
// group.
Expr OrZeroPast(const Expr& value, const Expr& position, const Expr& extent,
                int group) {
  return AsInt(FloorMod(extent, group)) == 0
             ? value
             : Conditional(Lt(position, extent), value,
                           Number(value.type(), 0));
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

bool IsNarrowWeight(const Contraction::Operand& b, const Var& column,
                    const Scheduler& scheduler) {
  return b.stored && ByteWidth(b.stored.dtype()) < ByteWidth(b.value.dtype()) &&
         Uses(b.stored, column) &&
         !Any(
             b.value,
             [&](const Expr& part) {
               return part.Is<Conditional>() || part.Is<Block>() ||
                      (part.Is<Load>() && Uses(part, column) &&
                       !scheduler.IsConstant(part.As<Load>().buffer()));
             });
}

bool IsSafeToCopy(const Expr& operand, const ReductionNest& nest,
                  Scheduler& scheduler) {
  Facts& facts = scheduler.facts();
  const Facts::Scope scope(facts);
  LearnLoopsOf(operand, nest, scheduler);
  const Site& site = scheduler.site();
  const auto may_change = [&](const Var& buffer) {
    const Storage storage = site.StorageOf(buffer);
    return storage.may_be_absent || Any(nest.epilogue, [&](const Store& store) {
             return site.StorageOf(store.buffer()).root == storage.root;
           });
  };
  return !Contains<Checked>(operand) && !Any(operand, [&](const Load& load) {
    return load.predicate() ||
           (ReadsMutable(load, scheduler) &&
            may_change(load.buffer().As<Var>())) ||
           !std::ranges::equal(load.indices(), DimsOf(load.buffer()),
                               [&](const Expr& index, const Expr& extent) {
                                 return facts.ProveInRange(index, extent);
                               });
  });
}

bool CanPack(const Contraction::Operand& whole, const ReductionNest& nest,
             Scheduler& scheduler) {
  const Expr& operand = whole.value;
  if (!IsSafeToCopy(operand, nest, scheduler)) return false;
  // A's window is copied as the whole image, and weights as they are stored.
  if (&whole == &nest.contraction->a
          ? !!WindowIn(operand, nest)
          : IsNarrowWeight(whole, nest.loops.back().var, scheduler))
    return true;
  const Facts::Scope scope(scheduler.facts());
  const Expr packed_size = LearnLoopsOf(operand, nest, scheduler);
  return Any(operand, [&](const Load& load) {
    const List<Expr> dims = DimsOf(load.buffer());
    Expr room = Index(1);
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (CountLoopsIn(load.indices()[axis], nest) > 0)
        room = std::move(room) * dims[axis];
    }
    return scheduler.facts().ProveLessOrEqual(packed_size, room);
  });
}

bool IsStoredFor(const DotInstruction& dot, bool a_is_second,
                 const Contraction& product) {
  const Expr& a = product.a.value;
  const Loop& k = product.reduction.back();
  return a.Is<Cast>() && a.As<Cast>().value().Is<Load>() &&
         a.As<Cast>().value().dtype() ==
             (a_is_second ? dot.second : dot.first) &&
         StridesAlong(a, k.var).consecutive == 1 &&
         AsInt(FloorMod(k.extent, dot.group())) == 0;
}

Expr WithoutDetour(const Expr& value, DType dtype) {
  const auto* cast = value.TryAs<Cast>();
  return CastTo(dtype, cast != nullptr && IsInteger(cast->value().dtype())
                           ? cast->value()
                           : value);
}

Expr Narrowest(const Expr& operand, DType wanted, const Facts& facts) {
  const Interval values = facts.Bounds(operand);
  for (const DType dtype : {DType::kI8, DType::kU8}) {
    if (ByteWidth(wanted) > 1 &&
        Interval::Of(dtype).Hull(values) == Interval::Of(dtype))
      wanted = dtype;
  }
  return WithoutDetour(operand, wanted);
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

PackedOperand Packer::CopyA(const Expr& a, int group) const {
  std::vector<Loop> loops = nest_.loops;
  loops.insert(loops.end(), k_.begin(), k_.end());
  const Loop last = loops.back();
  loops.back().extent = AsInt(FloorMod(last.extent, group)) == 0
                            ? last.extent
                            : CeilDiv(last.extent, group) * group;

  // Each subscript that slides gets a loop over its whole axis.
  Expr value = a;
  std::vector<Loop> order;
  std::vector<Replacement> slid;
  if (const Load window = WindowIn(a, nest_)) {
    std::vector<Expr> at(window.indices().begin(), window.indices().end());
    for (size_t axis = 0; axis + 1 < at.size(); ++axis) {
      if (at[axis].Is<IntConst>()) continue;
      order.push_back({IndexVar("position"), DimsOf(window.buffer())[axis]});
      slid.emplace_back(order.back().var,
                        std::exchange(at[axis], order.back().var));
    }
    value = Rewrite(a, [&](Load load) {
      return load == window ? Load(load.buffer(), at) : load;
    });
  }
  AppendLoopsOf(Tuple({value, group > 1 ? Expr(last.var) : value}), loops,
                order);
  const Packing packing =
      Pack(OrZeroPast(value, last.var, last.extent, group), order, "decoded");
  const Stmt fill = IfAnyTerm(a, ScheduleMap(packing.fill, scheduler_));
  scheduler_.AddBuffer(packing.storage.buffer());
  return {Substitute(packing.element, slid),
          Sequence({packing.storage, Scope(fill)}), packing.storage.buffer()};
}

PackedOperand Packer::CopyB(const Expr& b) const {
  return PackB(b, axes_.outer, k_, axes_.column, Expr());
}

PackedOperand Packer::CutBIntoPanels(const Expr& b, int64_t width, int group,
                                     const PanelPosition& position) const {
  const Loop member = {IndexVar("member"), Index(group)};
  if (group == 1) return Panels(b, k_, width, position, member);
  std::vector<Loop> k(k_.begin(), k_.end());
  const Loop step = std::exchange(
      k.back(), {IndexVar("group"), CeilDiv(k_.back().extent, group)});
  const Expr place = (k.back().var * group) + member.var;
  PackedOperand packed = Panels(
      OrZeroPast(Substitute(b, step.var, place), place, step.extent, group), k,
      width, position, member);
  packed.element =
      Substitute(packed.element, {{k.back().var, FloorDiv(step.var, group)},
                                  {member.var, FloorMod(step.var, group)}});
  return packed;
}

PackedOperand Packer::MarkLargePairs(const Expr& b, int64_t width,
                                     const PanelPosition& position) const {
  const Expr& columns = axes_.column.extent;
  const Loop& step = k_.back();
  const Loop group = {IndexVar("group"), CeilDiv(step.extent, 4)};
  const Axis column(IndexVar("column"), position.panel * width,
                    Min((position.panel + 1) * width, columns));
  const Axis pair(IndexVar("pair"), Index(0), Index(2));
  Expr sum = Number(ScalarType(DType::kI32), 0);
  for (int i = 0; i < 2; ++i) {
    const Expr place = (group.var * 4) + (pair.var() * 2) + i;
    const Expr element =
        Substitute(CastTo(DType::kI32, b),
                   {{step.var, place}, {axes_.column.var, column.var()}});
    sum = std::move(sum) + OrZeroPast(element, place, step.extent, 4);
  }
  std::vector<Loop> before = axes_.outer;
  before.push_back({position.panel, CeilDiv(columns, width)});
  PackedOperand marks =
      PackB(Fold(BinaryOp::kMax, {column, pair}, Gt(Abs(sum), 128)),
            std::move(before), k_.first(k_.size() - 1), group, Expr());
  marks.element = Substitute(marks.element, group.var, FloorDiv(step.var, 4));
  return marks;
}

PackedOperand Packer::CutWeightsIntoPanels(
    const Expr& b, int64_t width, const PanelPosition& position) const {
  PackedOperand all;
  std::vector<Stmt> copies;
  all.element = Rewrite(
      b, Before{[&](const Expr& part) -> Expr {
        if (!Uses(part, axes_.column.var)) return part;
        const bool is_stored =
            IsConstant(part, scheduler_) && !Any(part, [&](const Load& load) {
              return ByteWidth(load.dtype()) < ByteWidth(part.dtype());
            });
        if (!is_stored) return {};
        const PackedOperand packed = PanelsOfPart(part, width, position);
        copies.push_back(packed.prologue);
        if (!all.buffer) all.buffer = packed.buffer;
        return packed.element;
      }});
  all.prologue = Sequence(copies);
  return all;
}

PackedOperand Packer::PanelsOfPart(const Expr& part, int64_t width,
                                   const PanelPosition& position) const {
  const Loop one = {IndexVar("member"), Index(1)};
  std::vector<Loop> k(k_.begin(), k_.end());
  const Loop step = k.back();
  if (!Uses(part, step.var)) return Panels(part, k, width, position, one);
  const Var block = IndexVar("block");
  const auto in_blocks_of = [&](int64_t steps, const Expr& value) {
    k.back() = {block, CeilDiv(step.extent, steps)};
    PackedOperand packed = Panels(value, k, width, position, one);
    packed.element =
        Substitute(packed.element, block, FloorDiv(step.var, steps));
    return packed;
  };

  // What depends on the step only through its quotients by multiples of a
  // number is the same throughout a block of that many steps.
  int64_t period = 0;
  const auto divisor_of = [&](const Binary& binary) {
    return binary.op() == BinaryOp::kFloorDiv && binary.lhs() == step.var
               ? AsInt(binary.rhs()).value_or(0)
               : 0;
  };
  Walk(part, [&](const Binary& binary) {
    period = std::gcd(period, std::max<int64_t>(divisor_of(binary), 0));
  });
  const Expr of_block = Rewrite(part, [&](Binary binary) -> Expr {
    return divisor_of(binary) > 0 ? FloorDiv(block, divisor_of(binary) / period)
                                  : binary;
  });
  if (period > 1 && !Uses(of_block, step.var))
    return in_blocks_of(period, of_block);

  const Interval values = scheduler_.facts().Bounds(part);
  if (!IsInteger(part.dtype()) || ByteWidth(part.dtype()) > 1 ||
      values.max - values.min > 15)
    return Panels(part, k, width, position, one);
  const auto code_at = [&](const Expr& place) {
    return CastTo(DType::kU8, Substitute(part, step.var, place) - values.min);
  };
  const Expr high = code_at(Min((block * 2) + 1, step.extent - 1));
  PackedOperand packed = in_blocks_of(
      2, Binary(BinaryOp::kBitOr, code_at(block * 2),
                Binary(BinaryOp::kShiftLeft, high, Number(high.type(), 4))));
  // In 32 bits, since processors do not shift bytes.
  const Expr shifted =
      Binary(BinaryOp::kShiftRight, Cast(DType::kI32, packed.element),
             Cast(DType::kI32, FloorMod(step.var, 2) * 4));
  packed.element = Cast(part.dtype(), Binary(BinaryOp::kBitAnd, shifted,
                                             Number(shifted.type(), 15)) +
                                          values.min);
  return packed;
}

PackedOperand Packer::Panels(Expr part, List<Loop> k, int64_t width,
                             const PanelPosition& position,
                             const Loop& member) const {
  const Expr& columns = axes_.column.extent;
  const std::optional<Polynomial> whole =
      Polynomial::Of(columns).ExactlyDividedBy(Polynomial(width));
  std::vector<Loop> before = axes_.outer;
  before.push_back(
      {position.panel, whole ? whole->ToExpr() : CeilDiv(columns, width)});
  const int64_t group = *AsInt(member.extent);
  const Loop slot = {IndexVar("slot"), Index(width * group)};
  const Expr column = (position.panel * width) + FloorDiv(slot.var, group);
  part =
      Substitute(std::move(part),
                 {{axes_.column.var, whole ? column : Min(column, columns - 1)},
                  {member.var, FloorMod(slot.var, group)}});
  PackedOperand packed =
      PackB(part, std::move(before), k, slot,
            group == 1 ? Le((position.panel + 1) * width, columns) : Expr());
  packed.element =
      Substitute(packed.element, slot.var,
                 group == 1 ? Expr(position.column)
                            : (position.column * group) + member.var);
  return packed;
}

PackedOperand Packer::PackB(const Expr& b, std::vector<Loop> before,
                            List<Loop> k, const Loop& last,
                            const Expr& is_whole_panel) const {
  std::vector<Loop> order = before;
  AppendLoopsOf(b, k, order);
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
            Sequence({packing.storage, Scope(IfAnyTerm(b, schedule()))}),
            packing.storage.buffer()};
  scheduler_.AddStage(packing.storage, schedule);
  return {packing.element, Stmt(), packing.storage.buffer()};
}

}  // namespace weft
