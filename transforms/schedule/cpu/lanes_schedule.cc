#include "transforms/schedule/cpu/lanes_schedule.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/partition.h"
#include "transforms/loop/primitives/strides.h"

namespace weft {
namespace {

// A long run is cut into pieces of this many vectors, for the threads to share.
constexpr int64_t kVectorsPerTask = 256;
constexpr int kInterleavedVectors = 4;

// Fetches the rows of the inputs that the next iteration of `outer` reads. The
// processor does not, while it works on a row that it has already.
Stmt WithNextRowsPrefetched(const Stmt& body, const Var& outer,
                            const Var& run) {
  std::vector<Stmt> stmts;
  Walk<Sharing::kDag>(body, [&](const Load& load) {
    const Var& buffer = load.buffer().As<Var>();
    if (buffer.is_mutable() || !AreKnownBefore(load.indices(), body) ||
        !Uses(load, outer) || StridesAlong(load, run).consecutive == 0 ||
        StridesAlong(load, outer).scattered == 0) {
      return;
    }
    const Shape next =
        Substitute(Shape(load.indices()), outer, outer + 1).As<Shape>();
    stmts.push_back(Prefetch(buffer, next.dims()));
  });
  stmts.push_back(body);
  return Sequence(stmts);
}

// A polynomial is one long chain of operations, so several vectors go through
// it side by side.
int InterleavedLanes(const Stmt& body, const Scheduler& scheduler) {
  return scheduler.LanesFor(body) *
         (HasPolynomial(body, scheduler) ? kInterleavedVectors : 1);
}

Stmt InVectorsOf(int64_t lanes, LoopNest run) {
  const Loop loop = run.loops()[0];
  if (AsInt(loop.extent) == 0) return Nop();
  if (lanes > 1)
    run.set_kind(run.Split(loop.var, lanes, Tail::kGuard).inner,
                 ForKind::kVectorized);
  return Scope(run.Build());
}

int64_t CountOperations(const LoopNest& nest, const Scheduler& scheduler) {
  int64_t stores = 0;
  Walk(nest.body(), [&](const Store& /*store*/) { ++stores; });
  const int lanes = scheduler.LanesFor(nest.body());
  const int64_t elements = scheduler.EstimateElements(nest.loops());
  return elements * stores /
         std::clamp<int64_t>(EstimateTrips({nest.loops().back()}, lanes), 1,
                             lanes);
}

}  // namespace

bool IsPolynomial(const Unary& unary) {
  using enum UnaryOp;
  constexpr std::array kApproximated = {kExp,  kExpm1, kLog,  kLog1p, kErf,
                                        kTanh, kAtan,  kAsin, kAcos};
  return unary.dtype() == DType::kF32 &&
         std::ranges::count(kApproximated, unary.op()) > 0;
}

bool HasPolynomial(const Stmt& body, const Scheduler& scheduler) {
  return !scheduler.context().strict_fp &&
         Any(body, [](const Unary& unary) { return IsPolynomial(unary); });
}

Stmt MarkedRun(const LoopNest& nest, const Scheduler& scheduler) {
  const Loop& loop = nest.loops().back();
  const LoopNest run({{loop.var, loop.extent}}, nest.body());
  const int lanes = scheduler.LanesFor(run.body());
  const int wide = InterleavedLanes(run.body(), scheduler);
  const std::optional<int64_t> length = AsInt(loop.extent);
  if (!length && EstimateTrips({loop}, lanes) < lanes) return run.Build();
  if (!length && wide == lanes) return InVectorsOf(lanes, run);
  const Expr whole = FloorDiv(loop.extent, wide) * wide;
  int64_t rest_lanes = lanes;
  if (length) {
    const int64_t rest = *length % wide;
    rest_lanes = rest > lanes ? (rest + lanes - 1) / lanes * lanes
                              : std::bit_ceil(static_cast<uint32_t>(rest));
  }
  return Sequence(
      {InVectorsOf(wide, PieceOf(run, Index(0), whole)),
       InVectorsOf(rest_lanes,
                   PieceOf(run, whole, FloorMod(loop.extent, wide)))});
}

bool HasLongRun(const LoopNest& nest, const Scheduler& scheduler) {
  const int64_t most = scheduler.LanesFor(nest.body()) * kVectorsPerTask;
  return scheduler.blocks().empty() &&
         EstimateTrips({nest.loops().back()},
                       scheduler.outer() ? kTypicalExtent : 2 * most) > most;
}

Stmt ScheduleLanes(LoopNest nest, Scheduler& scheduler) {
  const Loop run = nest.loops().back();
  if (scheduler.outer() && nest.loops().size() == 1 &&
      !scheduler.facts().IsData(scheduler.outer()) &&
      EstimateTrips({run}, kTypicalExtent) >= scheduler.LanesFor(nest.body())) {
    nest.set_body(
        WithNextRowsPrefetched(nest.body(), scheduler.outer(), run.var));
  }
  if (!HasLongRun(nest, scheduler))
    return ScheduleLanesTogether({nest}, scheduler);
  const int64_t operations = CountOperations(nest, scheduler);
  const int lanes = InterleavedLanes(nest.body(), scheduler);
  const auto [vector, lane] = nest.Split(run.var, lanes, Tail::kGuard);
  nest.set_kind(lane, ForKind::kVectorized);
  nest.Split(vector, kVectorsPerTask * scheduler.LanesFor(nest.body()) / lanes,
             Tail::kShorten);
  scheduler.Parallelize(nest, nest.loops().size() - 2, operations);
  return scheduler.VectorizeMarked(scheduler.Flatten(nest.Build()));
}

Stmt ScheduleLanesTogether(List<LoopNest> nests, Scheduler& scheduler) {
  std::vector<Stmt> runs;
  int64_t operations = 0;
  for (const LoopNest& nest : nests) {
    runs.push_back(MarkedRun(nest, scheduler));
    operations += CountOperations(nest, scheduler);
  }
  const std::vector<Loop>& loops = nests[0].loops();
  LoopNest outer({loops.begin(), loops.end() - 1}, Sequence(runs));
  scheduler.Parallelize(outer, outer.loops().size(), operations);
  return scheduler.VectorizeMarked(scheduler.Flatten(outer.Build()));
}

}  // namespace weft
