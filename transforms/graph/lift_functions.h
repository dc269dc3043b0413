// Moves nested functions to the module, with what they capture as leading
// parameters. Where one is used as a value, a closure that only makes the call
// stands in for it:
//
//   let f = func(y) { return x + y }  =>  func @f(x, y) { return x + y }
//   return f(a)                           return @f(x, a)

#ifndef WEFT_TRANSFORMS_GRAPH_LIFT_FUNCTIONS_H_
#define WEFT_TRANSFORMS_GRAPH_LIFT_FUNCTIONS_H_

#include "ir/module.h"

namespace weft {

void LiftFunctions(Module& module);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_LIFT_FUNCTIONS_H_
