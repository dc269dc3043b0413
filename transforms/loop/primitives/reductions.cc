#include "transforms/loop/primitives/reductions.h"

#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/accumulation.h"
#include "transforms/loop/primitives/blocked_sums.h"
#include "transforms/loop/primitives/loop_nest.h"

namespace weft {
namespace {

// `reduce`, with its last axis over [begin, end) and at `position` of the new
// variable.
Reduce WithLastAxis(const Reduce& reduce, Expr init, const Axis& axis,
                    const Expr& position) {
  std::vector<Axis> axes(reduce.axes().begin(), reduce.axes().end());
  const Var original = std::exchange(axes.back(), axis).var();
  return {std::move(init), reduce.combiner(), axes,
          Substitute(reduce.source(), original, position)};
}

// A long sum may take any blocks here.
Stmt LowerInBlocks(const Let& let) {
  const LoweredReduction lowered(let);
  const Summation summation =
      ChooseSummation(let.value().As<Reduce>(), /*strict_fp=*/false);
  return lowered.With(summation.order == SumOrder::kPlain
                          ? lowered.loops
                          : AddInBlocks({}, LoopNest::Of(lowered.loops),
                                        lowered.accumulator, summation));
}

}  // namespace

LoweredReduction::LoweredReduction(const Let& let)
    : accumulator("acc", TensorType(let.value().dtype(), {}),
                  VarKind::kMutable) {
  const auto& reduce = let.value().As<Reduce>();
  const Load running(accumulator, {});
  const Combiner& combiner = reduce.combiner();
  Stmt step;
  if (const auto op = combiner.AsOperator()) {
    step = Store(accumulator, {}, Binary(*op, running, reduce.source()));
  } else {
    step = Sequence({Let(combiner.params()[0], running),
                     Let(combiner.params()[1], reduce.source()),
                     Store(accumulator, {}, combiner.result())});
  }
  if (reduce.condition()) step = If(reduce.condition(), std::move(step));
  for (size_t i = reduce.axes().size(); i-- > 0;) {
    const Axis& axis = reduce.axes()[i];
    step = For(axis.var(), axis.begin(), axis.end(), Index(1), std::move(step));
  }
  start = Sequence({Alloc(accumulator), Store(accumulator, {}, reduce.init())});
  loops = reduce.axes().empty() ? Scope(std::move(step)) : std::move(step);
  finish = Let(let.var(), running);
}

Stmt RFactor(const Let& let, int lanes, int tail_lanes) {
  const auto& reduce = let.value().As<Reduce>();
  const std::optional<BinaryOp> op = reduce.combiner().AsOperator();
  WEFT_CHECK(op && !reduce.condition());
  const Axis& last = reduce.axes().back();
  const Expr rounds = FloorDiv(Max(last.end() - last.begin(), 0), lanes);

  const Var partials("partials", TensorType::Static(reduce.dtype(), {lanes}),
                     VarKind::kMutable);
  const Var lane = IndexVar("lane");
  const Var round = IndexVar("round");
  const Var partial("partial", reduce.type());
  const auto keep = [&](const Reduce& fold, const Expr& value) {
    return Sequence(
        {LowerInBlocks(Let(partial, fold)), Store(partials, {lane}, value)});
  };
  const Expr identity = IdentityOf(*op, reduce.dtype());
  const auto each_lane = [&](int count, Stmt body) {
    return For(lane, Index(count), std::move(body), ForKind::kVectorized);
  };
  std::vector<Stmt> stmts = {
      Alloc(partials),
      each_lane(lanes, keep(WithLastAxis(reduce, identity,
                                         Axis(round, Index(0), rounds),
                                         last.begin() + (round * lanes) + lane),
                            partial))};
  // Halves fold in a few steps, where a chain would take one for each lane.
  int live = lanes;
  const auto fold_down_to = [&](int count) {
    for (; live > count; live /= 2) {
      const int half = live / 2;
      const Stmt fold = Store(
          partials, {lane},
          Binary(*op, Load(partials, {lane}), Load(partials, {lane + half})));
      stmts.push_back(half > 1 ? each_lane(half, fold)
                               : Substitute(fold, lane, Index(0)));
    }
  };
  const Expr left_over = last.end() - last.begin() - (rounds * lanes);
  if (AsInt(left_over) != 0) {
    const bool is_narrow =
        tail_lanes > 1 && !AsInt(left_over) && reduce.axes().size() == 1;
    if (is_narrow) fold_down_to(tail_lanes);
    const Var part = IndexVar("part");
    const Expr place = (part * live) + lane;
    // Only the loads are masked, so the partial results stay in registers.
    const Expr element = Conditional(
        Lt(place, left_over),
        Instantiate(reduce.source(),
                    {{last.var(), last.begin() + (rounds * lanes) + place}}),
        identity);
    const Stmt tail = each_lane(
        live,
        keep(Reduce(identity, reduce.combiner(),
                    reduce.axes().first(reduce.axes().size() - 1), element),
             Binary(*op, Load(partials, {lane}), partial)));
    stmts.push_back(is_narrow ? For(part, CeilDiv(left_over, live), tail)
                              : Substitute(tail, part, Index(0)));
  }
  fold_down_to(1);
  stmts.push_back(
      Let(let.var(), Binary(*op, reduce.init(), Load(partials, {Index(0)}))));
  return Sequence(stmts);
}

}  // namespace weft
