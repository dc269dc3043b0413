// Lowers a kernel's structured control flow to blocks with arguments:
//
//   for i in 0..n { f(i) }  =>  goto head(0)
//                               head(i): if i < n goto body else exit
//                               body: f(i); goto head(i + 1)
//                               exit: return

#ifndef WEFT_TRANSFORMS_LOWER_CONVERT_TO_CFG_H_
#define WEFT_TRANSFORMS_LOWER_CONVERT_TO_CFG_H_

#include "ir/nodes.h"

namespace weft {

// Makes the body one flat `Cfg`, with no loop, `if`, scope, annotation,
// reduction, block expression or lazy operator in it. Expressions that have no
// control flow stay trees. The exception is an outermost parallel loop, which
// stays, with a `Cfg` for its body.
//
// Shared control flow is copied for each use. A kernel that would grow by more
// than a million nodes that way is returned as it is.
Function ConvertToCfg(Function kernel);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOWER_CONVERT_TO_CFG_H_
