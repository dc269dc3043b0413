// Blocks a product whose shared factor is larger than the cache. That is either
// packed and streamed in panel by panel, or swept in place along its rows.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_CACHE_BLOCKS_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_CACHE_BLOCKS_H_

#include <cstdint>
#include <optional>

#include "transforms/schedule/cpu/tile/product_nest.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

constexpr int64_t kMostRowsToSweep = 40;

// Whether the panels are too large to stay in the second-level cache from one
// tile of rows to the next. Weights that are used only briefly count as such.
bool StreamsPanels(const ProductNest& product, int lanes,
                   const Scheduler& scheduler);

// A block of rows stays in that cache, and each panel is fetched once for it.
int64_t TilesPerBlock(const ProductNest& product, int tile_rows, int lanes,
                      const TargetDescription& target);

struct Panels {
  Var buffer;
  int64_t width = 0;
  // Of the vectors that one step reads.
  int64_t step_bytes = 0;
};

// A tile's place in its block, and the number of places.
struct Turn {
  Var place = IndexVar("turn");
  Var count = IndexVar("turns");
};

// Cuts the steps into blocks whose part of a panel takes a small share of that
// cache, and prefetches the next part. A lone tile has no `turn`.
void BlockStepsToStream(ProductNest& product, const Panels& panels,
                        const std::optional<Turn>& turn, Scheduler& scheduler);

// `body` computes one element, in flat subscripts. Before its steps, this
// fetches the lines of large tensors that its epilogue will need in `row`.
Stmt WithEpiloguePrefetched(const Stmt& body, const Var& row,
                            const TargetDescription& target);

// Few rows cannot repay a copy of an operand that is larger than the cache, and
// walking down its columns would touch a page at each step.
bool ShouldSweep(const ProductNest& product, int lanes,
                 const Scheduler& scheduler);

// Gives the most tiles' widths that one sweep should cover.
int64_t BlockStepsToSweep(ProductNest& product, int64_t tile_width);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_CACHE_BLOCKS_H_
