#include "transforms/schedule/cpu/few_rows.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/match.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/accumulation.h"
#include "transforms/loop/primitives/buffers.h"
#include "transforms/loop/primitives/reductions.h"
#include "transforms/loop/primitives/strides.h"
#include "transforms/loop/primitives/unroll.h"
#include "transforms/schedule/cpu/tile/axes.h"
#include "transforms/schedule/cpu/tile/chooser.h"
#include "transforms/schedule/cpu/tile/prefetches.h"

namespace weft {
namespace {

// The width of a head of attention, at most.
constexpr int64_t kMostShortExtent = 256;
constexpr int64_t kLeastLongExtent = 256;
constexpr int64_t kStepsInPart = 128;
constexpr int64_t kStepsInSweep = 16;

bool IsShort(const Loop& loop) {
  return AsInt(loop.extent).value_or(INT64_MAX) <= kMostShortExtent;
}
bool IsLong(const Loop& loop) {
  return EstimateTrips({loop}, kTypicalExtent) >= kLeastLongExtent;
}

// Lane i of the result is the sum of the lanes of `vectors[i]`. Each round adds
// neighbouring lanes, and packs two vectors into one.
Expr SumOfEach(std::vector<Expr> vectors) {
  const int lanes = vectors[0].lanes();
  const auto every_other = [&](const Expr& a, const Expr& b, int first) {
    std::vector<int64_t> picks(lanes);
    for (int i = 0; i < lanes; ++i) picks[i] = (2 * i) + first;
    return Shuffle({a, b}, Shape::Of(picks));
  };
  for (; vectors.size() > 1; vectors.resize(vectors.size() / 2)) {
    for (size_t i = 0; i < vectors.size(); i += 2)
      vectors[i / 2] = Add(every_other(vectors[i], vectors[i + 1], 0),
                           every_other(vectors[i], vectors[i + 1], 1));
  }
  return vectors[0];
}

}  // namespace

std::optional<Plan> ChooseFewRowsPlan(const ReductionNest& nest,
                                      Scheduler& scheduler) {
  if (nest.loops.empty() || !nest.contraction ||
      scheduler.context().strict_fp || !scheduler.blocks().empty() ||
      scheduler.outer() || !scheduler.target().has_scratch_memory)
    return std::nullopt;
  const TileAxes axes(nest);
  const Contraction& product = *nest.contraction;
  if (!axes.BroadcastsA() || product.accumulator != DType::kF32 ||
      product.reduction.size() != 1 ||
      AsInt(nest.reduce.axes()[0].begin()) != 0 || !product.b.stored ||
      scheduler.IsConstant(product.b.stored.buffer()) ||
      Contains<Checked>(nest.reduce) ||
      EstimateTrips(axes.rows, kTypicalExtent) >= kLeastRowsToCopy)
    return std::nullopt;

  const Loop& k = product.reduction[0];
  const int64_t lanes =
      scheduler.target().vector_bytes / ByteWidth(product.accumulator);
  const bool threads =
      scheduler.IsWorthThreads(scheduler.EstimateElements(nest.loops) *
                               EstimateTrips({k}, kTypicalExtent) / lanes);
  const auto is_consecutive = [&](const Loop& loop) {
    const Strides strides = StridesAlong(nest.reduce.source(), loop.var);
    return strides.scattered == 0 &&
           StridesAlong(product.b.stored, loop.var).consecutive > 0;
  };
  if (IsShort(k) && IsLong(axes.column) &&
      AsInt(FloorMod(k.extent, lanes)) == 0 && is_consecutive(k))
    return Plan{.rfactor = lanes,
                .dot_columns = lanes,
                .threads = threads,
                .prefetches = true};
  if (IsLong(k) && IsShort(axes.column) && is_consecutive(axes.column) &&
      threads)
    return Plan{.k_part = kStepsInPart, .threads = true, .prefetches = true};
  return std::nullopt;
}

Stmt BuildDots(const ReductionNest& nest, const Plan& plan,
               Scheduler& scheduler) {
  const TileAxes axes(nest);
  const Loop& k = nest.contraction->reduction[0];
  const DType dtype = nest.reduce.dtype();
  const Loop group = {IndexVar("group"),
                      CeilDiv(axes.column.extent, plan.dot_columns),
                      ForKind::kParallel};
  const Expr first = group.var * plan.dot_columns;
  const Var member = IndexVar("member");
  const Var lane = IndexVar("lane");
  const Var partials(
      "partials", TensorType::Static(dtype, {plan.dot_columns, plan.rfactor}),
      VarKind::kMutable);
  const Var sums("sums", TensorType::Static(dtype, {plan.dot_columns}),
                 VarKind::kMutable);

  // Past the last column, the sums repeat it and are not stored.
  std::vector<Stmt> steps;
  for (int64_t start = 0; start < *AsInt(k.extent); start += plan.rfactor) {
    const Expr term = Instantiate(
        nest.reduce.source(),
        {{k.var, lane + start},
         {axes.column.var, Min(first + member, axes.column.extent - 1)}});
    const Store step(
        partials, {member, lane},
        start == 0 ? term : Add(Load(partials, {member, lane}), term));
    steps.push_back(Scope(Unroll(
        For(member, Index(plan.dot_columns),
            For(lane, Index(plan.rfactor), step, ForKind::kVectorized)))));
  }
  const Ramp all(Index(0), Index(1), static_cast<int>(plan.rfactor));
  std::vector<Expr> vectors(plan.dot_columns);
  for (int64_t i = 0; i < plan.dot_columns; ++i)
    vectors[i] = Load(partials, {Index(i), all});
  const Stmt finish = Substitute(
      Sequence({Let(nest.result, Add(nest.reduce.init(), Load(sums, {member}))),
                nest.epilogue}),
      axes.column.var, first + member);
  const Stmt dots =
      Sequence({Alloc(partials), Alloc(sums), Sequence(steps),
                Store(sums, {all}, SumOfEach(vectors)),
                For(member, Index(plan.dot_columns),
                    If(Lt(first + member, axes.column.extent), finish),
                    ForKind::kVectorized)});

  // The rows take turns to fetch a later group.
  Expr turn = Index(0);
  for (const Loop& row : axes.rows) turn = (turn * row.extent) + row.var;
  const int64_t share = ((plan.dot_columns - 1) /
                         std::max<int64_t>(EstimateTrips(axes.rows, 1), 1)) +
                        1;
  std::vector<Stmt> body;
  for (int64_t i = 0; plan.prefetches && i < share; ++i) {
    const Expr ahead =
        Min(first + (turn * share) + ((2 * plan.dot_columns) + i),
            axes.column.extent - 1);
    body.push_back(PrefetchOfRun(
        Substitute(nest.contraction->b.stored, axes.column.var, ahead)
            .As<Load>(),
        k.var, Index(0), *AsInt(k.extent)));
  }
  body.push_back(dots);
  LoopNest rows(axes.rows, Sequence(body));
  Scheduler::ShareAmongThreads(rows, 0);
  std::vector<Loop> loops = axes.outer;
  loops.push_back(group);
  LoopNest groups(std::move(loops), Scope(rows.Build()));
  Scheduler::ShareAmongThreads(groups,
                               plan.threads ? groups.loops().size() : 0);
  return scheduler.VectorizeMarked(scheduler.Flatten(groups.Build()));
}

Stmt BuildParts(
    const ReductionNest& nest, const Plan& plan, Scheduler& scheduler,
    absl::FunctionRef<Stmt(const ReductionNest&, const Plan&)> follow) {
  const TileAxes axes(nest);
  const Loop& k = nest.contraction->reduction[0];
  const Loop part = {IndexVar("part"), CeilDiv(k.extent, plan.k_part),
                     ForKind::kParallel};
  std::vector<Loop> blocks = axes.outer;
  blocks.push_back(part);
  std::vector<Loop> inside = axes.rows;
  inside.push_back(axes.column);

  const Var partial("partial", nest.result.type());
  std::vector<Loop> all = blocks;
  all.insert(all.end(), inside.begin(), inside.end());
  const Packing parts = Pack(partial, all, "parts");
  const Expr first = part.var * plan.k_part;
  const Reduce sum(IdentityOf(BinaryOp::kAdd, partial.dtype()),
                   nest.reduce.combiner(),
                   {Axis(k.var, Index(0), Min(plan.k_part, k.extent - first))},
                   Substitute(nest.reduce.source(), k.var, first + k.var));
  const Stmt fill =
      scheduler.InBlocks(blocks, plan.threads ? INT32_MAX : 0, [&] {
        const ReductionNest one(inside, partial, sum, parts.fill.body());
        Plan own = ChooseTilePlan(one, {SumOrder::kPlain}, scheduler);
        // All the tiles take a few of the matrix's rows before any goes on, so
        // that it is read in order.
        if (own.b == Source::kInPlace && own.peeled == 0 && own.lanes > 1) {
          own.prefetches = plan.prefetches;
          own.k_block = kStepsInSweep;
          own.n_block = *AsInt(axes.column.extent) / own.tile_columns;
          own.m_block = kLeastRowsToCopy;
        }
        return follow(one, own);
      });
  const ReductionNest total(
      nest.loops, nest.result,
      Reduce(nest.reduce.init(), nest.reduce.combiner(),
             {Axis(part.var, Index(0), part.extent)}, parts.element),
      nest.epilogue);
  return Sequence({parts.storage, Scope(fill),
                   Scope(follow(total, ChoosePlan(total, scheduler)))});
}

}  // namespace weft
