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
  // Null if several loads cross. Then the elements are computed as those lie,
  // and turned afterwards.
  Load load;
  // The loop in which they read consecutive elements.
  Loop along;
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

// `body` is lets and a store. Gives it with `last` for that store.
Stmt WithStore(const Stmt& body, Stmt last) {
  const List<Stmt> stmts = StatementsOf(body);
  return Sequence({Sequence(stmts.first(stmts.size() - 1)), std::move(last)});
}

// The loads that run along `down` and jump along `across`, as the rows that a
// gather picks are taken to.
int CountCrossings(const Stmt& reads, const Var& down, const Var& across) {
  int count = 0;
  Walk<Sharing::kDag>(reads, [&](const Load& load) {
    if (StridesAlong(load, down).consecutive > 0 &&
        (StridesAlong(load, across).scattered > 0 ||
         !AreKnownBefore(load.indices(), reads)))
      ++count;
  });
  return count;
}

std::optional<Crossing> FindCrossing(const LoopNest& nest, int lanes,
                                     Facts& facts) {
  const auto is_long = [&](const Loop& loop) {
    return 2 * EstimateTrips({loop}, lanes) >= lanes;
  };
  const List<Loop> loops = nest.loops();
  std::optional<Crossing> found;
  if (!is_long(loops.back())) return found;
  const Store store = StatementsOf(nest.body()).back().As<Store>();
  const Stmt reads = WithStore(nest.body(), Evaluate(store.value()));
  if (!store.predicate() && AreKnownBefore(store.indices(), nest.body()) &&
      !Uses(reads, store.buffer())) {
    for (const Loop& loop : loops.first(loops.size() - 1)) {
      if (is_long(loop) &&
          CountCrossings(reads, loop.var, loops.back().var) > 1 &&
          StridesAlong(reads, loop.var).scattered == 0)
        return Crossing{Load(), loop};
    }
  }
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

// `pieces` holds the source's rows. Each square of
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
        groups.push_back(Load(
            pieces, {Index(source), Ramp(Index(q * group), Index(1), group)}));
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

class TileTurner {
 public:
  TileTurner(LoopNest nest, const Crossing& crossing, int lanes,
             Scheduler& scheduler)
      : nest_(std::move(nest)),
        scheduler_(scheduler),
        store_(StatementsOf(nest_.body()).back().As<Store>()),
        load_(crossing.load),
        down_(crossing.along),
        across_(nest_.loops().back()),
        lanes_(lanes),
        has_scalar_edges_(NeedsScalarEdges()),
        dtype_(load_ ? load_.dtype() : store_.value().dtype()),
        group_(LanesPerGroup(dtype_, lanes)),
        pieces_("pieces", TensorType::Static(dtype_, {lanes, lanes}),
                VarKind::kMutable),
        tile_("tile", pieces_.type(), VarKind::kMutable) {}

  Stmt Build() {
    std::vector<Loop> loops = nest_.loops();
    std::erase_if(loops, [&](const Loop& loop) {
      return loop.var == down_.var || loop.var == across_.var;
    });
    const auto first_of_part = [&](const Loop& loop, int64_t size) {
      loops.push_back({IndexVar(loop.var.name() + "o"),
                       CeilDiv(loop.extent, size), ForKind::kParallel});
      return loops.back().var * size;
    };
    top_ = first_of_part(down_, lanes_);
    Stmt body;
    if (has_scalar_edges_) {
      body = Strip(first_of_part(across_, kTilesPerTask * lanes_));
    } else {
      left_ = first_of_part(across_, lanes_);
      body = Tile();
    }
    LoopNest tiles(loops, body);
    if (!has_scalar_edges_ &&
        EstimateTrips({loops.back()}, INT32_MAX) > kTilesPerTask)
      tiles.Split(loops.back().var, kTilesPerTask, Tail::kShorten);
    scheduler_.Parallelize(
        tiles, tiles.loops().size() - (has_scalar_edges_ ? 0 : 1),
        EstimateTrips(nest_.loops(), kTypicalExtent) / lanes_ * 2);
    return scheduler_.VectorizeMarked(scheduler_.Flatten(tiles.Build()));
  }

 private:
  // Tests of symbolic edges would slow every tile.
  bool NeedsScalarEdges() const {
    return (!down_.extent.Is<IntConst>() || !across_.extent.Is<IntConst>()) &&
           EstimateTrips({down_}, lanes_) >= lanes_ &&
           EstimateTrips({across_}, lanes_) >= lanes_;
  }

  // The whole tiles of one task, from column `first` on, and then the elements
  // that they leave. The first loop is innermost, so its addresses only step.
  Stmt Strip(const Expr& first) {
    const Var tile = IndexVar("tile");
    left_ = first + (tile * lanes_);
    const Expr width = Min(kTilesPerTask * lanes_, across_.extent - first);
    const Expr count = Choose(Le(top_ + lanes_, down_.extent),
                              FloorDiv(width, lanes_), Index(0));
    const Var column = IndexVar("column");
    const Var row = IndexVar("row");
    const Expr done = count * lanes_;
    const For edge(
        column, width - done,
        For(row, Min(lanes_, down_.extent - top_),
            Instantiate(nest_.body(), {{down_.var, top_ + row},
                                       {across_.var, first + done + column}})));
    return Sequence({For(tile, count, Tile()), edge});
  }

  Stmt Tile() const {
    const Stmt hints = Unroll(
        For(row_, Index(lanes_),
            Substitute(PrefetchOfResult(nest_, scheduler_),
                       {{down_.var, top_ + row_}, {across_.var, left_}})));
    return Sequence({hints, Alloc(pieces_),
                     load_ ? LoadPieces() : ComputePieces(), Alloc(tile_),
                     Transpose(pieces_, tile_, lanes_, group_), Drain()});
  }

  // `stmt`, if that place of a tile is within `loop`.
  Stmt IfWithin(const Expr& place, const Loop& loop, Stmt stmt) const {
    return has_scalar_edges_ ? stmt : If(Lt(place, loop.extent), stmt);
  }

  // `code` at element `place` of the source's row. Past the edge, the last row
  // is repeated.
  template <class T>
  T InSource(const T& code, const Expr& place) const {
    const Expr row = has_scalar_edges_ ? left_ + row_
                                       : Min(left_ + row_, across_.extent - 1);
    return Instantiate(code, {{down_.var, place}, {across_.var, row}});
  }

  Stmt LoadPieces() const {
    const Var q = IndexVar("q");
    const auto fill = [&](const Expr& first, bool is_masked) {
      Expr element = InSource<Expr>(load_, first + lane_);
      if (is_masked)
        element = Conditional(Lt(first + lane_, down_.extent), element,
                              Number(load_.type(), 0));
      const For piece(lane_, Index(group_),
                      Store(pieces_, {row_, (q * group_) + lane_}, element),
                      ForKind::kVectorized);
      return Unroll(For(row_, Index(lanes_),
                        Unroll(For(q, Index(lanes_ / group_), piece))));
    };
    const Expr first = top_ + (q * group_);
    if (has_scalar_edges_) return fill(first, /*is_masked=*/false);
    // With a group wholly inside or outside, a clamp does for a mask.
    if (AsInt(FloorMod(down_.extent, group_)) == 0)
      return fill(Min(first, down_.extent - group_), /*is_masked=*/false);
    return If(Le(top_ + lanes_, down_.extent), fill(first, /*is_masked=*/false),
              fill(first, /*is_masked=*/true));
  }

  // A masked store to a fixed place is only a blend of registers, so each row
  // is made apart from the others.
  Stmt ComputePieces() const {
    const Var piece("piece", TensorType::Static(dtype_, {lanes_}),
                    VarKind::kMutable);
    const Stmt element =
        InSource(WithStore(nest_.body(), Store(piece, {lane_}, store_.value())),
                 top_ + lane_);
    // The transposition also reads the lanes that are past the edge.
    const Store clear(piece, {lane_}, Number(ScalarType(dtype_), 0));
    const Store keep(pieces_, {row_, lane_}, Load(piece, {lane_}));
    const For row(
        lane_, Index(lanes_),
        Sequence({clear, IfWithin(top_ + lane_, down_, element), keep}),
        ForKind::kVectorized);
    return Instantiate(
        Stmt(For(row_, Index(lanes_), Sequence({Alloc(piece), row}))));
  }

  Stmt Drain() const {
    const Load turned(tile_, {row_, lane_});
    const Stmt element =
        load_ ? Rewrite(nest_.body(), Before{[&](const Load& each) {
                          return each == load_ ? turned : Load();
                        }})
              : WithSpan(Store(store_.buffer(), store_.indices(), turned),
                         store_.span());
    const For store(
        lane_, Index(lanes_),
        IfWithin(left_ + lane_, across_,
                 Substitute(element, {{down_.var, top_ + row_},
                                      {across_.var, left_ + lane_}})),
        ForKind::kVectorized);
    // A plain copy is small enough to repeat, and then stays in registers.
    if (element.Is<Store>() && element.As<Store>().value() == turned)
      return Unroll(
          For(row_, Index(lanes_), IfWithin(top_ + row_, down_, store)));
    return For(
        row_,
        has_scalar_edges_ ? Index(lanes_) : Min(lanes_, down_.extent - top_),
        store);
  }

  const LoopNest nest_;
  Scheduler& scheduler_;
  const Store store_;
  const Load load_;
  const Loop down_;
  const Loop across_;
  const int lanes_;
  // Then every tile is whole.
  const bool has_scalar_edges_;
  const DType dtype_;
  const int group_;
  const Var pieces_;
  const Var tile_;
  const Var row_ = IndexVar("row");
  const Var lane_ = IndexVar("lane");
  // The corner of the tile at hand.
  Expr top_;
  Expr left_;
};

}  // namespace

Stmt ScheduleTransposedMap(LoopNest nest, Scheduler& scheduler) {
  // A tile's code grows with the square of its side, so bytes get no wider one.
  const int lanes = std::min(scheduler.LanesFor(nest.body()),
                             std::max(8, scheduler.target().vector_bytes / 4));
  const std::optional<Crossing> crossing =
      FindCrossing(nest, lanes, scheduler.facts());
  if (!crossing || lanes < 4) return {};
  return TileTurner(std::move(nest), *crossing, lanes, scheduler).Build();
}

}  // namespace weft
