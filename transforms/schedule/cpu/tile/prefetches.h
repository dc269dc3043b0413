// The hints with which a register tile fetches what it will need next.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_PREFETCHES_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_PREFETCHES_H_

#include <cstdint>
#include <optional>

#include "transforms/loop/primitives/loop_nest.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// A tile's place in its block, and the number of places.
struct Turn {
  Var place = IndexVar("turn");
  Var count = IndexVar("turns");
};

// The hint for one step of `block`, which is a K block. The tiles of an M block
// take turns to fetch the next K block of the panels, so main memory works for
// as long as they do. A lone tile has no `turn`, and fetches just ahead of
// itself.
Stmt PrefetchOfPanels(const LoopNest& block, const Var& panels,
                      const std::optional<Turn>& turn);

// Fetches the lines that `load` reads as `var` takes `count` values from
// `first` on, along which it is consecutive.
Stmt PrefetchOfRun(const Load& load, const Var& var, const Expr& first,
                   int64_t count);

// The same for `columns` columns of an operand that is read in place, `k_block`
// steps ahead.
Stmt PrefetchOfNextBlock(const Load& b, const Loop& k, int64_t k_block,
                         const Var& column, const Expr& first, int64_t columns);

// The hints for one block of a sum of blocks. They fetch a later block of each
// buffer that `step` reads in panels.
Stmt PrefetchOfBlocks(const Stmt& step, const Var& block, const Var& panel);

// `body` computes one element, in flat subscripts. Before its reduction, this
// fetches the lines of large tensors that its epilogue will need in `row`.
Stmt WithEpiloguePrefetched(const Stmt& body, const Var& row,
                            const Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_PREFETCHES_H_
