// Loops that are bound to a device's work-groups and work-items. All the items
// of a group finish one loop over them before any starts the next, so a barrier
// stands after each. What a group allocates outside those loops, they share.

#ifndef WEFT_TRANSFORMS_SCHEDULE_GRID_H_
#define WEFT_TRANSFORMS_SCHEDULE_GRID_H_

#include <cstdint>
#include <optional>

#include "ir/nodes.h"
#include "transforms/loop/primitives/loop_nest.h"
#include "transforms/loop/primitives/site.h"

namespace weft {

inline bool IsGroupLoop(const For& loop) {
  return loop.for_kind() >= ForKind::kGroupX &&
         loop.for_kind() <= ForKind::kGroupZ;
}
inline bool IsItemLoop(const For& loop) {
  return loop.for_kind() >= ForKind::kItemX;
}

// The size of a buffer whose dimensions are valid numbers.
std::optional<int64_t> FixedBytes(const Var& buffer);

// Whether many copies of `body` can run at once: it calls nothing, and its
// buffers are small and of fixed size.
bool CanRunOnWorkItems(const Stmt& body);

// Gives each iteration of `nest`, whose loops are independent, a work-item.
Stmt OnWorkItems(LoopNest nest, int64_t items);

// Gives each a work-group. Its body says what the work-items do.
Stmt OnWorkGroups(const LoopNest& nest);

// `bind-to-grid(items=N)` puts each outermost nest of parallel loops on
// work-items.
absl::StatusOr<Stmt> BindToGrid(const Stmt& body, Site& site,
                                const PassOptions& options);

// Offers `rule` the statements that are in no loop.
Stmt MapOutsideLoops(const Stmt& body, Site& site, Site::Rule rule);
// The perfect nest of parallel loops at `root` whose bounds are no data.
LoopNest ParallelNestAt(const Stmt& root, Site& site);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_GRID_H_
