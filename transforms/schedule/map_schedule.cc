#include "transforms/schedule/map_schedule.h"

#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/strides.h"
#include "transforms/schedule/transposed_map.h"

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

// A polynomial is one long chain of operations, so several vectors go through
// it side by side.
int InterleavedLanes(const Stmt& body, const Loop& run,
                     const Scheduler& scheduler) {
  const int lanes = scheduler.LanesFor(body);
  if (scheduler.context().strict_fp || !Any(body, [](const Unary& unary) {
        return unary.dtype() == DType::kF32 &&
               (unary.op() == UnaryOp::kExp || unary.op() == UnaryOp::kErf ||
                unary.op() == UnaryOp::kTanh || unary.op() == UnaryOp::kLog);
      }))
    return lanes;
  const int64_t vectors = EstimateTrips({run}, int64_t{8} * lanes) / lanes;
  return lanes * (vectors >= 64 ? 4 : (vectors >= 8 ? 2 : 1));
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
  LoopNest simplified = nest;
  scheduler.Simplify(simplified);
  Stmt loops = ScheduleTransposedMap(std::move(simplified), scheduler);
  if (!loops) loops = ScheduleLanes(std::move(nest), scheduler);
  return AsInt(has_elements) == 1 ? loops : If(has_elements, loops);
}

Stmt ScheduleLanes(LoopNest nest, Scheduler& scheduler) {
  Facts& facts = scheduler.facts();
  const Loop run = nest.loops().back();
  const int lanes = InterleavedLanes(nest.body(), run, scheduler);
  const int64_t length = EstimateTrips(
      {run}, scheduler.outer() ? kTypicalExtent : lanes * kVectorsPerTask * 2);
  int64_t operations = EstimateTrips(
      nest.loops(),
      scheduler.outer() ? kTypicalExtent : kTypicalExtent * kTypicalExtent);
  int64_t stores = 0;
  Walk(nest.body(), [&](const Store& /*store*/) { ++stores; });
  operations *= stores;
  size_t outer = nest.loops().size() - 1;
  if (length >= lanes) {
    if (scheduler.outer() && outer == 0 && !facts.IsData(scheduler.outer())) {
      nest.set_body(
          WithNextRowsPrefetched(nest.body(), scheduler.outer(), run.var));
    }
    const auto [vector, lane] = nest.Split(run.var, lanes, Tail::kGuard);
    nest.set_kind(lane, ForKind::kVectorized);
    operations /= lanes;
    if (length > lanes * kVectorsPerTask && scheduler.blocks().empty()) {
      nest.Split(vector, kVectorsPerTask, Tail::kShorten);
      ++outer;
    }
  }
  scheduler.Parallelize(nest, outer, operations);
  return scheduler.VectorizeMarked(scheduler.Flatten(nest.Build()));
}

}  // namespace weft
