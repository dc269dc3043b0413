// Patterns for branches, sequences and statements that do nothing.

#ifndef WEFT_TRANSFORMS_SIMPLIFY_CONTROL_FLOW_H_
#define WEFT_TRANSFORMS_SIMPLIFY_CONTROL_FLOW_H_

#include "ir/nodes.h"
#include "transforms/rewrite/pattern.h"

namespace weft {

// `body`, in braces if it defines something.
Stmt Scoped(Stmt body);
// What an `If` or a `Conditional` comes to if its condition is a constant.
// Otherwise null.
Node TakenArm(const Node& branch);

Patterns BranchPatterns();
Patterns SequencePatterns();

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SIMPLIFY_CONTROL_FLOW_H_
