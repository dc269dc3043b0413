#include "transforms/schedule/cpu/transposed_map.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/strides.h"
#include "transforms/loop/primitives/unroll.h"

namespace weft {
namespace {

constexpr int64_t kTilesPerTask = 64;

struct Crossing {
  Load load;
  Loop along;  // In which it reads consecutive elements.
};

// A tile is loaded whether or not the body would reach the load.
bool CanLoadEarly(const Load& load, const LoopNest& nest, Facts& facts) {
  return !load.predicate() && !load.buffer().As<Var>().is_mutable() &&
         AreKnownBefore(load.indices(), nest.body()) &&
         std::ranges::equal(load.indices(), DimsOf(load.buffer()),
                            [&](const Expr& index, const Expr& extent) {
                              return facts.ProveInRange(index, extent);
                            });
}

std::optional<Crossing> FindCrossing(const LoopNest& nest, int lanes,
                                     Facts& facts) {
  const auto is_long = [&](const Loop& loop) {
    return 2 * EstimateTrips({loop}, lanes) >= lanes;
  };
  const List<Loop> loops = nest.loops();
  std::optional<Crossing> found;
  if (!is_long(loops.back())) return found;
  const Facts::Scope scope(facts);
  for (const Loop& loop : loops)
    facts.LearnRange(loop.var, Index(0), loop.extent);
  Walk<Sharing::kDag>(nest.body(), [&](const Load& load) {
    if (found || StridesAlong(load, loops.back().var).scattered == 0) return;
    for (const Loop& loop : loops.first(loops.size() - 1)) {
      if (is_long(loop) && StridesAlong(load, loop.var).consecutive > 0 &&
          CanLoadEarly(load, nest, facts))
        found = {load, loop};
    }
  });
  return found;
}

// Each row of a tile is stored to another page, and the processor would wait
// for those lines one by one. Gives the hint for a tile further along.
Stmt PrefetchOfResult(const LoopNest& nest, const Scheduler& scheduler) {
  constexpr int64_t kLeadBytes = 128;
  const Store store = StatementsOf(nest.body()).back().As<Store>();
  const int64_t width = ByteWidth(store.buffer().dtype());
  // Such stores stall sooner than consecutive ones, so they count fourfold.
  const int64_t elements =
      std::min<int64_t>(EstimateTrips(nest.loops(), kTypicalExtent), INT32_MAX);
  if (!scheduler.IsWorthPrefetching(4 * elements, store.buffer().dtype()) ||
      !AreKnownBefore(store.indices(), nest.body()))
    return Nop();
  const Var& across = nest.loops().back().var;
  const Shape ahead =
      Substitute(Shape(store.indices()), across, across + (kLeadBytes / width))
          .As<Shape>();
  return Prefetch(store.buffer(), ahead.dims());
}

// Shuffles are cheapest within this many lanes, and a load can go to any group.
int LanesPerGroup(DType dtype, int lanes) {
  return std::min(lanes, 16 / std::max(4, ByteWidth(dtype)));
}

// `pieces[i, q, k]` is element `q * group + k` of source row i. Each square of
// one group's side is transposed by rounds that zip pairs of its rows.
Stmt Transpose(const Var& pieces, const Var& tile, int lanes, int group) {
  std::vector<int64_t> in_order(lanes);
  std::iota(in_order.begin(), in_order.end(), 0);
  std::vector<int64_t> low;
  std::vector<int64_t> high;
  for (int lane = 0; lane < lanes; ++lane) {
    low.push_back((lane / group * group) + (lane % group / 2) +
                  (lane % 2 * lanes));
    high.push_back(low.back() + (group / 2));
  }
  std::vector<Stmt> stmts;
  const auto bound = [&](List<Expr> vectors, List<int64_t> order) {
    const Shuffle value(vectors, Shape::Of(order));
    Var row("row", value.type());
    stmts.push_back(Let(row, value));
    return row;
  };
  for (int q = 0; q < lanes / group; ++q) {
    std::vector<Expr> rows;
    for (int i = 0; i < group; ++i) {
      std::vector<Expr> groups;
      for (int source = i; source < lanes; source += group)
        groups.push_back(Load(pieces, {Index(source), Index(q),
                                       Ramp(Index(0), Index(1), group)}));
      rows.push_back(bound(groups, in_order));
    }
    for (int round = 1; round < group; round *= 2) {
      std::vector<Expr> zipped;
      for (int i = 0; i < group / 2; ++i) {
        zipped.push_back(bound({rows[i], rows[i + (group / 2)]}, low));
        zipped.push_back(bound({rows[i], rows[i + (group / 2)]}, high));
      }
      rows = std::move(zipped);
    }
    for (int i = 0; i < group; ++i) {
      stmts.push_back(
          Store(tile, {Index((q * group) + i), Ramp(Index(0), Index(1), lanes)},
                rows[i]));
    }
  }
  return Sequence(stmts);
}

}  // namespace

Stmt ScheduleTransposedMap(LoopNest nest, Scheduler& scheduler) {
  const int lanes = scheduler.LanesFor(nest.body());
  const std::optional<Crossing> crossing =
      FindCrossing(nest, lanes, scheduler.facts());
  if (!crossing || lanes < 4) return {};
  const Load& load = crossing->load;
  const Loop& down = crossing->along;
  const Loop across = nest.loops().back();
  const int64_t operations =
      EstimateTrips(nest.loops(), kTypicalExtent) / lanes * 2;

  std::vector<Loop> loops = nest.loops();
  std::erase_if(loops, [&](const Loop& loop) {
    return loop.var == down.var || loop.var == across.var;
  });
  const auto first_of_tile = [&](const Loop& loop) {
    loops.push_back({IndexVar(loop.var.name() + "o"),
                     CeilDiv(loop.extent, lanes), ForKind::kParallel});
    return loops.back().var * lanes;
  };
  const Expr top = first_of_tile(down);
  const Expr left = first_of_tile(across);
  const Var tile("tile", TensorType::Static(load.dtype(), {lanes, lanes}),
                 VarKind::kMutable);
  const Var row = IndexVar("row");
  const Var lane = IndexVar("lane");
  const int group = LanesPerGroup(load.dtype(), lanes);
  const Var pieces(
      "pieces", TensorType::Static(load.dtype(), {lanes, lanes / group, group}),
      VarKind::kMutable);
  const Var q = IndexVar("q");

  const auto fill_with = [&](const Expr& first, bool is_masked) {
    Expr element =
        Substitute(load, {{down.var, first + lane},
                          {across.var, Min(left + row, across.extent - 1)}});
    if (is_masked)
      element = Conditional(Lt(first + lane, down.extent), element,
                            Number(load.type(), 0));
    return Unroll(For(row, Index(lanes),
                      Unroll(For(q, Index(lanes / group),
                                 For(lane, Index(group),
                                     Store(pieces, {row, q, lane}, element),
                                     ForKind::kVectorized)))));
  };
  // With a group wholly inside or outside, a clamp does for a mask.
  const Expr first = top + (q * group);
  const Stmt fill =
      AsInt(FloorMod(down.extent, group)) == 0
          ? fill_with(Min(first, down.extent - group), /*is_masked=*/false)
          : If(Le(top + lanes, down.extent),
               fill_with(first, /*is_masked=*/false),
               Instantiate(fill_with(first, /*is_masked=*/true)));
  const Stmt body = Substitute(
      Rewrite(nest.body(), Before{[&](const Load& each) {
                return each == load ? Load(tile, {row, lane}) : Load();
              }}),
      {{down.var, top + row}, {across.var, left + lane}});
  const For store(lane, Index(lanes), If(Lt(left + lane, across.extent), body),
                  ForKind::kVectorized);
  // A plain copy is small enough to repeat, and then stays in registers.
  const Stmt drain =
      nest.body().Is<Store>() && nest.body().As<Store>().value() == load
          ? Unroll(
                For(row, Index(lanes), If(Lt(top + row, down.extent), store)))
          : For(row, Min(lanes, down.extent - top), store);
  const Stmt hints =
      Unroll(For(row, Index(lanes),
                 Substitute(PrefetchOfResult(nest, scheduler),
                            {{down.var, top + row}, {across.var, left}})));
  LoopNest tiles(loops,
                 Sequence({hints, Alloc(pieces), fill, Alloc(tile),
                           Transpose(pieces, tile, lanes, group), drain}));
  if (EstimateTrips({loops.back()}, INT32_MAX) > kTilesPerTask)
    tiles.Split(loops.back().var, kTilesPerTask, Tail::kShorten);
  scheduler.Parallelize(tiles, tiles.loops().size() - 1, operations);
  return scheduler.VectorizeMarked(scheduler.Flatten(tiles.Build()));
}

}  // namespace weft
