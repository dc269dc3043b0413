#include "transforms/schedule/gpu/shared_fold.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/algebra/sums.h"
#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/accumulation.h"
#include "transforms/schedule/grid.h"

namespace weft {
namespace {

// One work-item folds at most so many parts between two barriers.
constexpr int64_t kMostPartsAtOnce = 32;

int64_t SpreadOf(const FoldPlan& plan) {
  return plan.fetch.along == Along::kSteps ? std::min(plan.parts, kWarpSize)
                                           : 1;
}

Expr FoldOver(const GridFold& fold, const Axis& axis, Expr source) {
  return Reduce(IdentityOf(fold.op, fold.dtype()), fold.nest.reduce.combiner(),
                {axis}, std::move(source));
}

// A block of a sum of blocks is short, and lanes can share it once it is
// written out.
Expr WrittenOut(const Contraction& product) {
  const Loop& step = product.reduction.back();
  const Expr term = Mul(product.a.value, product.b.value);
  Expr dot = Instantiate(term, {{step.var, Index(0)}});
  for (int64_t k = 1; k < AsInt(step.extent); ++k)
    dot = Add(dot, Instantiate(term, {{step.var, Index(k)}}));
  return Substitute(product.block_term->value, product.block_term->dot, dot);
}

// Each work-item folds every so-manyth step into its part. With `k_part`, only
// the steps of `chunk`.
Stmt FoldParts(const GridFold& fold, const FoldPlan& plan,
               const ResultBlock& results, const Partials& partials,
               const Var& item, const Expr& chunk) {
  const bool along_steps = plan.fetch.along == Along::kSteps;
  const int64_t lanes = plan.fetch.lanes;
  const int64_t step_lanes = along_steps ? lanes : 1;
  const int64_t slots = plan.items() / plan.parts;
  const Expr part =
      along_steps ? FloorMod(item, plan.parts) : FloorDiv(item, slots);
  const Expr slot =
      along_steps ? FloorDiv(item, plan.parts) : FloorMod(item, slots);
  const Expr vectors = fold.steps.extent(step_lanes);
  const Loop rounds = {IndexVar("round"),
                       plan.k_part > 0
                           ? Index(plan.k_part / step_lanes / plan.parts)
                           : CeilDiv(vectors, plan.parts)};
  const Expr step =
      (((chunk * rounds.extent) + rounds.var) * plan.parts) + part;

  const Var lane = IndexVar("lane");
  const Var total = NewBuffer("total", fold.dtype(), {});
  const Expr term = fold.steps.At(step, step_lanes, lane, fold.term);
  const Stmt add = If(Lt(step, vectors),
                      Store(total, {}, Binary(fold.op, Load(total, {}), term)));
  const bool is_long = fold.op == BinaryOp::kAdd && IsFloat(fold.dtype()) &&
                       EstimateTrips({rounds}, INT64_MAX) > kSumBlock;
  const LoopNest loop({rounds}, add);
  const auto fold_into = [&](const Stmt& store) {
    return Sequence(
        {Alloc(total), Store(total, {}, IdentityOf(fold.op, fold.dtype())),
         is_long ? AddInBlocks({}, loop, total, {SumOrder::kAsDefined})
                 : loop.Build(),
         store});
  };
  if (!along_steps) {
    const Expr vector = (results.block * slots) + slot;
    const Stmt own =
        fold_into(partials.Set(part, (slot * lanes) + lane, Load(total, {})));
    return If(Lt(vector, results.all.extent(lanes)),
              EachLane(lane, lanes, results.all.At(vector, lanes, lane, own)));
  }
  const Var totals = NewBuffer("totals", fold.dtype(), {lanes});
  Expr joined = Load(totals, {Index(0)});
  for (int64_t i = 1; i < lanes; ++i)
    joined = Binary(fold.op, joined, Load(totals, {Index(i)}));
  return results.At(
      slot,
      Sequence({Alloc(totals),
                EachLane(lane, lanes,
                         fold_into(Store(totals, {lane}, Load(total, {})))),
                partials.Set(part, slot, joined)}));
}

Stmt FoldChunk(const GridFold& fold, const FoldPlan& plan,
               const ResultBlock& results, const Var& item, const Expr& chunk,
               absl::FunctionRef<Stmt(const Expr&)> finish) {
  const Partials partials(fold, results, plan.parts, SpreadOf(plan));
  return Sequence(
      {Alloc(partials.buffer()),
       EachItem(item, plan.items(),
                FoldParts(fold, plan, results, partials, item, chunk)),
       partials.Combine(item, finish)});
}

}  // namespace

std::optional<GridFold> GridFold::Of(const ReductionNest& nest,
                                     Scheduler& scheduler) {
  const Reduce& reduce = nest.reduce;
  const std::optional<BinaryOp> op = reduce.combiner().AsOperator();
  if (!op || !MayReorder(*op, reduce.dtype(), scheduler.context().strict_fp) ||
      reduce.condition() || reduce.axes().empty())
    return std::nullopt;
  Expr term = nest.contraction && nest.contraction->block_term
                  ? WrittenOut(*nest.contraction)
                  : reduce.source();
  std::vector<Loop> loops;
  for (const Axis& axis : reduce.axes()) {
    const auto moves = [&](const Loop& loop) { return Uses(axis, loop.var); };
    if (!IsDimension(axis.begin()) || !IsDimension(axis.end()) ||
        std::ranges::any_of(nest.loops, moves) ||
        std::ranges::any_of(loops, moves))
      return std::nullopt;
    loops.push_back({axis.var(), ExtentOf(axis.begin(), axis.end(), Index(1))});
    term = Substitute(std::move(term), axis.var(), axis.begin() + axis.var());
  }
  LoopNest steps(std::move(loops), Evaluate(term));
  scheduler.Simplify(steps);
  return GridFold{nest, *op, FusedLoops(steps.loops()),
                  steps.body().As<Evaluate>().value()};
}

Stmt GridFold::Finish(const Expr& folded) const {
  return Sequence({Let(nest.result, Binary(op, nest.reduce.init(), folded)),
                   nest.epilogue});
}

Partials::Partials(const GridFold& fold, ResultBlock results, int64_t parts,
                   int64_t spread)
    : fold_(fold),
      results_(std::move(results)),
      parts_(parts),
      pitch_(PitchFor(results_.count, spread, fold.dtype())),
      buffer_(NewBuffer("partials", fold.dtype(), {parts * pitch_})) {}

Stmt Partials::Set(const Expr& part, const Expr& place, Expr value) const {
  return Store(buffer_, {(part * pitch_) + place}, std::move(value));
}

Stmt Partials::Combine(const Var& item,
                       absl::FunctionRef<Stmt(const Expr&)> finish) const {
  const int64_t count = results_.count;
  const Expr place = FloorMod(item, count);
  const Expr first = FloorDiv(item, count);
  std::vector<Stmt> stmts;
  for (int64_t parts = parts_, left = 0; left != 1; parts = left) {
    left = std::max<int64_t>(parts / kMostPartsAtOnce, 1);
    const Axis each(IndexVar("part"), Index(0), Index(parts / left));
    const Expr folded = FoldOver(
        fold_, each,
        Load(buffer_, {((first + (each.var() * left)) * pitch_) + place}));
    const Stmt level = left == 1 ? finish(folded) : Set(first, place, folded);
    stmts.push_back(EachItem(item, left * count, results_.At(place, level)));
  }
  return Sequence(stmts);
}

int64_t LocalBytes(const FoldPlan& plan, DType dtype) {
  return plan.parts * PitchFor(plan.results, SpreadOf(plan), dtype) *
         ByteWidth(dtype);
}

Stmt FoldInGroup(const GridFold& fold, const FoldPlan& plan,
                 const ResultBlock& results, const Var& item) {
  return FoldChunk(fold, plan, results, item, Index(0),
                   [&](const Expr& folded) { return fold.Finish(folded); });
}

Stmt BuildFold(const GridFold& fold, const FoldPlan& plan,
               Scheduler& scheduler) {
  const ResultBlock results = {FusedLoops(fold.nest.loops), plan.results};
  const Var item = IndexVar("item");
  if (plan.k_part == 0)
    return Launch({results.Blocks()}, FoldInGroup(fold, plan, results, item),
                  scheduler);

  const Loop chunks = {IndexVar("chunk"),
                       CeilDiv(fold.steps.extent(), plan.k_part)};
  const Var of_chunks(
      "chunks", TensorType(fold.dtype(), {chunks.extent, results.all.extent()}),
      VarKind::kMutable);
  const Expr position = (results.block * results.count) + results.place;
  const Stmt first =
      FoldChunk(fold, plan, results, item, chunks.var, [&](const Expr& folded) {
        return Store(of_chunks, {chunks.var, position}, folded);
      });
  const Axis each(IndexVar("chunk"), Index(0), chunks.extent);
  const Stmt join = fold.Finish(
      FoldOver(fold, each, Load(of_chunks, {each.var(), position})));
  return Sequence({Alloc(of_chunks),
                   Launch({chunks, results.Blocks()}, first, scheduler),
                   Launch({results.Blocks()},
                          EachItem(item, results.count, results.At(item, join)),
                          scheduler)});
}

}  // namespace weft
