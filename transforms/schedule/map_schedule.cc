#include "transforms/schedule/map_schedule.h"

#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/strides.h"

namespace weft {
namespace {

// A long run is cut into pieces of this many vectors, for the threads to share.
constexpr int64_t kVectorsPerTask = 256;

int CountDivisions(const Stmt& stmt) {
  int count = 0;
  Walk(stmt, [&](const Binary& binary) {
    count +=
        binary.op() == BinaryOp::kFloorDiv || binary.op() == BinaryOp::kFloorMod
            ? 1
            : 0;
  });
  return count;
}

// Fuses the two innermost loops for as long as the subscripts recombine.
void FuseConsecutive(LoopNest& nest, Scheduler& scheduler) {
  const int divisions = CountDivisions(scheduler.Flatten(nest.Build()));
  while (nest.loops().size() >= 2) {
    LoopNest fused = nest;
    const List<Loop> last = List<Loop>(nest.loops()).last(2);
    fused.Fuse({last[0].var, last[1].var});
    if (CountDivisions(scheduler.Flatten(fused.Build())) > divisions) return;
    nest = std::move(fused);
  }
}

// Fetches the rows of the inputs that the next iteration of `outer` reads. The
// processor does not, while it works on a row that it has already.
Stmt WithNextRowsPrefetched(const Stmt& body, const Var& outer,
                            const Var& run) {
  std::vector<Stmt> stmts;
  Walk<Sharing::kDag>(body, [&](const Load& load) {
    const Var& buffer = load.buffer().As<Var>();
    if (buffer.is_mutable() || !IsStable(Shape(load.indices())) ||
        !Uses(load, outer) || Contains<Checked>(load) ||
        StridesAlong(load, run).consecutive == 0 ||
        StridesAlong(load, outer).scattered == 0 ||
        Any(body,
            [&](const Definition& own) { return Uses(load, own.var()); })) {
      return;
    }
    const Shape next =
        Substitute(Shape(load.indices()), outer, outer + 1).As<Shape>();
    stmts.push_back(Prefetch(buffer, next.dims()));
  });
  stmts.push_back(body);
  return Sequence(stmts);
}

}  // namespace

Stmt ScheduleMap(LoopNest nest, Scheduler& scheduler) {
  if (nest.loops().empty()) return nest.Build();
  // Fused subscripts recombine only where the extents are known to be positive.
  Facts& facts = scheduler.facts();
  const Facts::Scope scope(facts);
  Expr has_elements = Bool(true);
  for (const Loop& loop : List<Loop>(nest.loops()).subspan(1)) {
    if (facts.ProveLess(Index(0), loop.extent)) continue;
    has_elements = And(std::move(has_elements), Gt(loop.extent, 0));
    facts.Assume(Gt(loop.extent, 0));
  }
  FuseConsecutive(nest, scheduler);
  const int lanes = scheduler.LanesFor(nest.body());
  const Loop run = nest.loops().back();
  const int64_t length = EstimateTrips(
      {run}, scheduler.outer() ? kTypicalExtent : lanes * kVectorsPerTask * 2);
  int64_t operations = EstimateTrips(
      nest.loops(),
      scheduler.outer() ? kTypicalExtent : kTypicalExtent * kTypicalExtent);
  size_t outer = nest.loops().size() - 1;
  if (length >= lanes) {
    if (scheduler.outer() && outer == 0 && !facts.IsData(scheduler.outer())) {
      nest.set_body(
          WithNextRowsPrefetched(nest.body(), scheduler.outer(), run.var));
    }
    const auto [vector, lane] = nest.Split(run.var, lanes, Tail::kGuard);
    nest.set_kind(lane, ForKind::kVectorized);
    operations /= lanes;
    if (length > lanes * kVectorsPerTask) {
      nest.Split(vector, kVectorsPerTask, Tail::kShorten);
      ++outer;
    }
  }
  scheduler.Parallelize(nest, outer, operations);
  const Stmt loops = scheduler.VectorizeMarked(scheduler.Flatten(nest.Build()));
  return AsInt(has_elements) == 1 ? loops : If(has_elements, loops);
}

}  // namespace weft
