// Copies the factor that the rows of a product share into the order in which
// the register tiles read it.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_PACK_FACTOR_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_PACK_FACTOR_H_

#include "transforms/schedule/cpu/tile/product_nest.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// Whether the copy is safe, and repays its cost.
bool ShouldPack(const ProductNest& product, Scheduler& scheduler);

struct PackedFactor {
  Var buffer;
  // Allocates and fills it. Null if that is done once for all blocks.
  Stmt prologue;
};

// Lays the factor out by `before`, the steps that it depends on, and `within`.
PackedFactor PackSharedFactor(ProductNest& product, List<Var> before,
                              const Var& within, Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_PACK_FACTOR_H_
