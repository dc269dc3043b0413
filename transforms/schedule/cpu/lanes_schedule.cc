#include "transforms/schedule/cpu/lanes_schedule.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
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

Stmt InVectorsOf(int64_t lanes, LoopNest run) {
  const Loop loop = run.loops()[0];
  if (AsInt(loop.extent) == 0) return Nop();
  if (lanes > 1)
    run.set_kind(run.Split(loop.var, lanes, Tail::kGuard).inner,
                 ForKind::kVectorized);
  return Scope(run.Build());
}

// Whether an element of `run` may be computed twice. In a written kernel, two
// buffers may be views of one.
bool MayRepeat(const LoopNest& run, const Scheduler& scheduler) {
  return scheduler.is_generated() && !Any(run.body(), [&](const Store& store) {
           return Any(run.body(), [&](const Load& load) {
             return load.buffer() == store.buffer();
           });
         });
}

Stmt VectorFrom(const Expr& first, int64_t lanes, const LoopNest& run) {
  const Var lane = IndexVar("lane");
  return For(lane, Index(lanes),
             Instantiate(run.body(), {{run.loops()[0].var, first + lane}}),
             ForKind::kVectorized);
}

// The last vector ends where the run does, and repeats some elements of the one
// before it. So nothing needs a mask. A run shorter than a vector stays scalar.
Stmt InOverlappingVectors(int64_t lanes, const LoopNest& run) {
  const Expr& length = run.loops()[0].extent;
  const Var vector = IndexVar("vector");
  return If(Ge(length, lanes),
            Sequence({For(vector, FloorDiv(length - 1, lanes),
                          VectorFrom(vector * lanes, lanes, run)),
                      Scope(VectorFrom(length - lanes, lanes, run))}),
            run.Build());
}

// The same for the part of a run from `first` on. Nothing is done if that part
// is empty, and a run shorter than a vector stays scalar.
Stmt RestInOverlappingVectors(int64_t lanes, const LoopNest& run,
                              const Expr& first) {
  const Expr& length = run.loops()[0].extent;
  const Var vector = IndexVar("vector");
  return If(Ge(length, lanes),
            For(vector, CeilDiv(length - first, lanes),
                VectorFrom(Min(first + (vector * lanes), length - lanes), lanes,
                           run)),
            Instantiate(run.Build()));
}

// A wide subscript that is read once for the whole run takes no lane.
int LanesOfRun(const LoopNest& nest, const Scheduler& scheduler) {
  return scheduler.LanesFor(Rewrite(nest.body(), [&](Load load) -> Expr {
    return load.dtype() == DType::kI64 &&
                   !Uses(load, nest.loops().back().var) &&
                   AreKnownBefore(load.indices(), nest.body())
               ? Number(load.type(), 0)
               : std::move(load);
  }));
}

// A polynomial is one long chain of operations, so several vectors go through
// it side by side.
int InterleavedLanes(const LoopNest& nest, const Scheduler& scheduler) {
  return LanesOfRun(nest, scheduler) *
         (HasPolynomial(nest.body(), scheduler) ? kInterleavedVectors : 1);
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
  const int lanes = LanesOfRun(run, scheduler);
  const int wide = InterleavedLanes(run, scheduler);
  const std::optional<int64_t> length = AsInt(loop.extent);
  if (!length && EstimateTrips({loop}, lanes) < lanes) return run.Build();
  // A masked store is slow, and holds up whatever reads it next.
  const bool overlaps =
      lanes > 1 && MayRepeat(run, scheduler) &&
      !Polynomial::Of(loop.extent).ExactlyDividedBy(Polynomial(lanes));
  if (!length && wide == lanes)
    return overlaps ? InOverlappingVectors(lanes, run)
                    : InVectorsOf(lanes, run);
  const Expr whole = FloorDiv(loop.extent, wide) * wide;
  const Stmt most = InVectorsOf(wide, PieceOf(run, Index(0), whole));
  if (!length && overlaps)
    return Sequence({most, RestInOverlappingVectors(lanes, run, whole)});
  int64_t rest_lanes = lanes;
  if (length) {
    const int64_t rest = *length % wide;
    rest_lanes = rest > lanes ? (rest + lanes - 1) / lanes * lanes
                              : std::bit_ceil(static_cast<uint32_t>(rest));
    if (overlaps && rest < rest_lanes && rest_lanes <= *length)
      return Sequence({most, Scope(VectorFrom(Index(*length - rest_lanes),
                                              rest_lanes, run))});
  }
  return Sequence(
      {most, InVectorsOf(rest_lanes,
                         PieceOf(run, whole, FloorMod(loop.extent, wide)))});
}

bool HasLongRun(const LoopNest& nest, const Scheduler& scheduler) {
  const int64_t most = scheduler.LanesFor(nest.body()) * kVectorsPerTask;
  // A symbolic run need not be cut if the other loops give the threads their
  // tasks. The first is likely a batch of one.
  constexpr int64_t kManyRuns = 64;
  const List<Loop> outer =
      List<Loop>(nest.loops()).first(nest.loops().size() - 1);
  const bool is_one_of_many =
      scheduler.outer() ||
      (!outer.empty() && EstimateTrips(outer.first(1), 1) *
                                 EstimateTrips(outer.subspan(1), kManyRuns) >=
                             kManyRuns);
  return scheduler.blocks().empty() &&
         EstimateTrips({nest.loops().back()},
                       is_one_of_many ? kTypicalExtent : 2 * most) > most;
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
  const int lanes = InterleavedLanes(nest, scheduler);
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
