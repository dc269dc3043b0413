#include "transforms/schedule/transposed_map.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/strides.h"
#include "transforms/loop/unroll.h"

namespace weft {
namespace {

struct Crossing {
  Load load;
  Loop along;  // In which it reads consecutive elements.
};

// A tile is loaded whether or not the body would reach the load.
bool CanLoadEarly(const Load& load, const LoopNest& nest, Facts& facts) {
  return !load.predicate() && !load.buffer().As<Var>().is_mutable() &&
         IsStable(Shape(load.indices())) &&
         !Any(nest.body(),
              [&](const Definition& own) { return Uses(load, own.var()); }) &&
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

// Each round swaps the two blocks off the diagonal of every square of twice its
// size.
Stmt TransposeInPlace(const Var& tile, int lanes) {
  std::vector<Stmt> stmts;
  std::vector<Expr> rows;
  const auto bound = [&](const Expr& value) {
    Var row("row", value.type());
    stmts.push_back(Let(row, value));
    return row;
  };
  const Ramp whole(Index(0), Index(1), lanes);
  rows.reserve(lanes);
  for (int i = 0; i < lanes; ++i)
    rows.push_back(bound(Load(tile, {Index(i), whole})));
  for (int block = lanes / 2; block > 0; block /= 2) {
    std::vector<int64_t> upper;
    std::vector<int64_t> lower;
    for (int lane = 0; lane < lanes; ++lane) {
      upper.push_back((lane & block) == 0 ? lane : lanes + lane - block);
      lower.push_back(upper.back() + block);
    }
    for (int i = 0; i < lanes; ++i) {
      if ((i & block) != 0) continue;
      const std::vector<Expr> pair = {rows[i], rows[i + block]};
      rows[i] = bound(Shuffle(pair, Shape::Of(upper)));
      rows[i + block] = bound(Shuffle(pair, Shape::Of(lower)));
    }
  }
  for (int i = 0; i < lanes; ++i)
    stmts.push_back(Store(tile, {Index(i), whole}, rows[i]));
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
  const auto each_lane = [&](Stmt body) {
    return For(lane, Index(lanes), std::move(body), ForKind::kVectorized);
  };

  const Expr element = Conditional(
      Lt(top + lane, down.extent),
      Substitute(load, {{down.var, top + lane},
                        {across.var, Min(left + row, across.extent - 1)}}),
      Number(load.type(), 0));
  const Stmt fill = Unroll(
      For(row, Index(lanes), each_lane(Store(tile, {row, lane}, element))));
  const Stmt body = Substitute(
      Rewrite(nest.body(), Before{[&](const Load& each) {
                return each == load ? Load(tile, {row, lane}) : Load();
              }}),
      {{down.var, top + row}, {across.var, left + lane}});
  const For drain(row, Min(lanes, down.extent - top),
                  each_lane(If(Lt(left + lane, across.extent), body)));
  LoopNest tiles(loops, Sequence({Alloc(tile), fill,
                                  TransposeInPlace(tile, lanes), drain}));
  scheduler.Parallelize(tiles, loops.size() - 1, operations);
  return scheduler.VectorizeMarked(scheduler.Flatten(tiles.Build()));
}

}  // namespace weft
