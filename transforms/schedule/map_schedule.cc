#include "transforms/schedule/map_schedule.h"

#include <utility>
#include <vector>

#include "ir/walk.h"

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

}  // namespace

Stmt ScheduleMap(LoopNest nest, Scheduler& scheduler) {
  if (nest.loops().empty()) return nest.Build();
  FuseConsecutive(nest, scheduler);
  const int lanes = scheduler.LanesFor(nest.body());
  const Loop run = nest.loops().back();
  const int64_t length =
      EstimateTrips({run}, scheduler.is_inner() ? kTypicalExtent
                                                : lanes * kVectorsPerTask * 2);
  int64_t operations = EstimateTrips(
      nest.loops(),
      scheduler.is_inner() ? kTypicalExtent : kTypicalExtent * kTypicalExtent);
  size_t outer = nest.loops().size() - 1;
  if (length >= lanes) {
    const auto [vector, lane] = nest.Split(run.var, lanes, Tail::kGuard);
    nest.set_kind(lane, ForKind::kVectorized);
    operations /= lanes;
    if (length > lanes * kVectorsPerTask) {
      nest.Split(vector, kVectorsPerTask, Tail::kShorten);
      ++outer;
    }
  }
  scheduler.Parallelize(nest, outer, operations);
  return scheduler.VectorizeMarked(scheduler.Flatten(nest.Build()));
}

}  // namespace weft
