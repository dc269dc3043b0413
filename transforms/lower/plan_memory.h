// Places the tensors that pass between a func's kernels in one arena, where
// those whose lives do not overlap share memory.

#ifndef WEFT_TRANSFORMS_LOWER_PLAN_MEMORY_H_
#define WEFT_TRANSFORMS_LOWER_PLAN_MEMORY_H_

#include "ir/nodes.h"

namespace weft {

Function PlanMemory(Function function);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOWER_PLAN_MEMORY_H_
