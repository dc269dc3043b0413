// `exp` and its like are long chains of operations. Applied to a register tile
// one vector after another, they leave most of the processor idle. So their
// arguments are gathered first, and go through several vectors at a time.

#ifndef WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_STAGED_EPILOGUE_H_
#define WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_STAGED_EPILOGUE_H_

#include "ir/nodes.h"
#include "transforms/schedule/scheduler.h"

namespace weft {

// `epilogue` is lets and a store. Gives each such function in it a buffer of
// one element, a scope that fills that, and one that applies the function in
// place. Those read nothing that the store writes.
Stmt StageFunctions(const Stmt& epilogue, const Scheduler& scheduler);

// Once the buffers have a dimension for each loop of the tile, this turns the
// loops of a scope that applies a function into one over wide vectors.
Stmt WidenStagedFunctions(Stmt tiled, const Scheduler& scheduler);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SCHEDULE_CPU_TILE_STAGED_EPILOGUE_H_
