// Places the tensors that pass between a func's kernels in one arena, where
// those whose lives do not overlap share memory. A branch or a loop's body has
// an arena of its own.
//
//   let a = @f(x, empty(f32[16]))  =>  let a = @f(x, place(arena, 0, f32[16]))
//   let b = @g(a, empty(f32[16]))      let b = @g(a, place(arena, 64, f32[16]))
//   let c = @h(b, empty(f32[16]))      let c = @h(b, place(arena, 0, f32[16]))

#ifndef WEFT_TRANSFORMS_LOWER_PLAN_MEMORY_H_
#define WEFT_TRANSFORMS_LOWER_PLAN_MEMORY_H_

#include "ir/nodes.h"

namespace weft {

Function PlanMemory(Function function);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOWER_PLAN_MEMORY_H_
