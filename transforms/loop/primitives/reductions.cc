#include "transforms/loop/primitives/reductions.h"

#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/rewrite.h"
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

// As `LowerReduction`, with a long sum in any blocks.
Stmt LowerInBlocks(const Let& let) {
  const SumOrder order =
      ChooseSumOrder(let.value().As<Reduce>(), /*strict_fp=*/false);
  Stmt lowered = LowerReduction(let);
  if (order == SumOrder::kPlain) return lowered;
  std::vector<Stmt> stmts(StatementsOf(lowered).begin(),
                          StatementsOf(lowered).end());
  stmts[kStepsAt] =
      AddInBlocks({}, LoopNest::Of(stmts[kStepsAt]),
                  stmts[kAccumulatorAt].As<Alloc>().buffer(), order);
  return Sequence(stmts);
}

}  // namespace

std::optional<Stmt> BindReductionFirst(const Stmt& body) {
  std::vector<Reduce> all;
  Walk<Sharing::kDag>(body,
                      [&](const Reduce& reduce) { all.push_back(reduce); });
  if (all.size() != 1) return std::nullopt;
  const Reduce& reduce = all[0];
  const bool is_stuck = Any(body, [&](const Node& node) {
    for (size_t i = 0; i < node.children().size(); ++i) {
      const Role role = node.slot_of(i).role;
      const Node& child = node.children()[i];
      if (role == Role::kRegion && Contains<Reduce>(child)) return true;
      if (role == Role::kDefinition && node.Is<Stmt>() &&
          Uses(reduce, child.As<Var>()) &&
          !Any(reduce, [&](const Definition& own) { return own == child; })) {
        return true;
      }
    }
    return false;
  });
  if (is_stuck || !reduce.type().Is<ScalarType>() || reduce.lanes() > 1)
    return std::nullopt;
  const Var total("total", reduce.type());
  return Sequence({Let(total, reduce), Rewrite(body, Before{[&](const Reduce&) {
                                                 return total;
                                               }})});
}

Stmt LowerReduction(const Let& let) {
  const auto& reduce = let.value().As<Reduce>();
  const Var accumulator("acc", TensorType(reduce.dtype(), {}),
                        VarKind::kMutable);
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
  if (reduce.axes().empty()) step = Scope(std::move(step));
  return Sequence({Alloc(accumulator), Store(accumulator, {}, reduce.init()),
                   step, Let(let.var(), running)});
}

Stmt DealReductionToLanes(const Let& let, int lanes) {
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
  const Expr left_over = last.end() - last.begin() - (rounds * lanes);
  if (AsInt(left_over) != 0) {
    // Only the loads are masked, so the partial results stay in registers.
    const Expr element = Conditional(
        Lt(lane, left_over),
        Instantiate(reduce.source(),
                    {{last.var(), last.begin() + (rounds * lanes) + lane}}),
        identity);
    stmts.push_back(each_lane(
        lanes,
        keep(Reduce(identity, reduce.combiner(),
                    reduce.axes().first(reduce.axes().size() - 1), element),
             Binary(*op, Load(partials, {lane}), partial))));
  }
  // Halves fold in a few steps, where a chain would take one for each lane.
  for (int half = lanes / 2; half > 0; half /= 2) {
    const Stmt fold = Store(
        partials, {lane},
        Binary(*op, Load(partials, {lane}), Load(partials, {lane + half})));
    stmts.push_back(half > 1 ? each_lane(half, fold)
                             : Substitute(fold, lane, Index(0)));
  }
  stmts.push_back(
      Let(let.var(), Binary(*op, reduce.init(), Load(partials, {Index(0)}))));
  return Sequence(stmts);
}

}  // namespace weft
