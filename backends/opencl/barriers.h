// Which loops over work-items need a barrier after them. In the IR each has
// one. It is dropped where no two work-items could then race:
//
//   for t in 0..64 item_x { rows[t, 0] = a[t] }        // None: the rows are their own.
//   for t in 0..64 item_x { rows[t, 1] = rows[t, 0] }  // A barrier.
//   for t in 0..64 item_x { b[t] = rows[63 - t, 1] }   // None: it is the last.

#ifndef WEFT_BACKENDS_OPENCL_BARRIERS_H_
#define WEFT_BACKENDS_OPENCL_BARRIERS_H_

#include "absl/container/flat_hash_map.h"
#include "backends/opencl/stages.h"
#include "ir/nodes.h"

namespace weft::opencl {

// The memory whose accesses a barrier must order.
struct Fence {
  bool is_local = false;
  bool is_global = false;
};

// By outermost loop over work-items. One that is not listed needs both fences.
using Barriers = absl::flat_hash_map<Stmt, Fence>;

Barriers PlaceBarriers(const StagePlan& plan);

inline Fence FenceAfter(const Barriers& barriers, const For& loop) {
  const auto found = barriers.find(loop);
  return found != barriers.end() ? found->second : Fence{true, true};
}

}  // namespace weft::opencl

#endif  // WEFT_BACKENDS_OPENCL_BARRIERS_H_
