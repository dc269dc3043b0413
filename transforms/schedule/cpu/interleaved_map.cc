#include "transforms/schedule/cpu/interleaved_map.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/partition.h"
#include "transforms/loop/primitives/strides.h"
#include "transforms/loop/primitives/unroll.h"

namespace weft {
namespace {

constexpr int64_t kMostStrands = 4;

// For each iteration of the last loop, the nest without that loop. Their stores
// differ only in where they go.
std::vector<LoopNest> Strands(const LoopNest& nest, Scheduler& scheduler) {
  const Loop& last = nest.loops().back();
  std::vector<LoopNest> strands;
  for (int64_t i = 0; i < AsInt(last.extent); ++i) {
    strands.emplace_back(
        std::vector(nest.loops().begin(), nest.loops().end() - 1),
        Substitute(nest.body(), last.var, Index(i)));
    scheduler.Simplify(strands.back());
  }
  return strands;
}

bool ReadsConsecutively(const LoopNest& strand) {
  return ComputesOneElement(strand.body()) &&
         !Any(strand.body(), [&](const Load& load) {
           return StridesAlong(load, strand.loops().back().var).scattered > 0;
         });
}

// An upsampled image has several equal rows in turn. Takes a loop over those
// out of `nest`, and leaves its variable free in the subscripts of the store.
// Where no rows are equal, that loop runs once.
Loop TakeEqualRows(LoopNest& nest, Scheduler& scheduler) {
  const size_t rank = nest.loops().size();
  Loop once = {IndexVar("copy"), Index(1)};
  if (rank < 3) return once;
  const Loop rows = nest.loops()[rank - 3];
  for (const int64_t divisor : DivisorsOf(nest.body(), rows.var)) {
    if (divisor > kMostStrands ||
        !Polynomial::Of(rows.extent).ExactlyDividedBy(Polynomial(divisor)))
      continue;
    LoopNest split = nest;
    const Var copy = split.Split(rows.var, divisor, Tail::kGuard).inner;
    scheduler.Simplify(split);
    const List<Stmt> body = StatementsOf(split.body());
    if (!ComputesOneElement(split.body()) ||
        Uses(Sequence(body.first(body.size() - 1)), copy) ||
        Uses(body.back().As<Store>().value(), copy))
      continue;
    std::vector<Loop> loops = split.loops();
    std::erase_if(loops, [&](const Loop& loop) { return loop.var == copy; });
    nest = LoopNest(std::move(loops), split.body());
    return {copy, Index(divisor)};
  }
  return once;
}

}  // namespace

Stmt ScheduleInterleavedMap(const LoopNest& whole_nest, Scheduler& scheduler) {
  LoopNest nest = whole_nest;
  const int lanes = scheduler.LanesFor(nest.body());
  const int64_t count = AsInt(nest.loops().back().extent).value_or(0);
  if (nest.loops().size() < 2 || count < 2 || count > kMostStrands ||
      !ComputesOneElement(nest.body()) || Contains<Checked>(nest.body()))
    return {};
  const int64_t elements = EstimateTrips(nest.loops(), kTypicalExtent);
  const Loop copies = TakeEqualRows(nest, scheduler);
  const auto in_each_row = [&](const Stmt& stmt) {
    return Unroll(For(copies.var, copies.extent, stmt));
  };
  const List<Loop> loops = nest.loops();
  const Loop& along = loops[loops.size() - 2];
  const Store store = StatementsOf(nest.body()).back().As<Store>();
  const std::vector<LoopNest> strands = Strands(nest, scheduler);
  if (lanes < 4 || EstimateTrips({along}, lanes) < lanes || store.predicate() ||
      !AreKnownBefore(store.indices(), nest.body()) ||
      StridesAlong(Load(store.buffer(), store.indices()), loops.back().var)
              .consecutive == 0 ||
      !std::ranges::all_of(strands, ReadsConsecutively))
    return {};

  const Var vector = IndexVar("vector");
  const Var lane = IndexVar("lane");
  const DType dtype = store.buffer().dtype();
  const Var parts("parts", TensorType::Static(dtype, {count, lanes}),
                  VarKind::kMutable);
  const Var woven("woven", TensorType::Static(dtype, {count * lanes}),
                  VarKind::kMutable);
  std::vector<Stmt> stmts = {Alloc(parts), Alloc(woven)};
  std::vector<Expr> vectors;
  for (const LoopNest& strand : strands) {
    const List<Stmt> body = StatementsOf(strand.body());
    const Expr row = Index(std::ssize(vectors));
    const Stmt keep =
        Sequence({Sequence(body.first(body.size() - 1)),
                  Store(parts, {row, lane}, body.back().As<Store>().value())});
    stmts.push_back(For(lane, Index(lanes),
                        Substitute(keep, along.var, (vector * lanes) + lane),
                        ForKind::kVectorized));
    vectors.push_back(Load(parts, {row, Ramp(Index(0), Index(1), lanes)}));
  }
  const int width = static_cast<int>(count) * lanes;
  std::vector<int64_t> order(width);
  for (int i = 0; i < width; ++i) order[i] = (i % count * lanes) + (i / count);
  stmts.push_back(Store(woven, {Ramp(Index(0), Index(1), width)},
                        Shuffle(vectors, Shape::Of(order))));
  stmts.push_back(in_each_row(For(
      lane, Index(width),
      Substitute(Store(store.buffer(), store.indices(), Load(woven, {lane})),
                 {{along.var, (vector * lanes) + FloorDiv(lane, count)},
                  {loops.back().var, FloorMod(lane, count)}}),
      ForKind::kVectorized)));

  const Expr whole = FloorDiv(along.extent, lanes);
  const LoopNest rest = PieceOf(
      LoopNest(
          {{along.var, along.extent}},
          For(loops.back().var, loops.back().extent, in_each_row(nest.body()))),
      whole * lanes, FloorMod(along.extent, lanes));
  LoopNest outer(
      {loops.begin(), loops.end() - 2},
      Sequence({For(vector, whole, Sequence(stmts)), Scope(rest.Build())}));
  scheduler.Parallelize(outer, outer.loops().size(), elements / lanes * 2);
  return scheduler.VectorizeMarked(scheduler.Flatten(outer.Build()));
}

}  // namespace weft
