// A rewrite that knows, at each node, what the code around it guarantees.

#ifndef WEFT_TRANSFORMS_REWRITE_REWRITE_WITH_FACTS_H_
#define WEFT_TRANSFORMS_REWRITE_REWRITE_WITH_FACTS_H_

#include "absl/functional/function_ref.h"
#include "analysis/facts.h"
#include "ir/mutator.h"
#include "ir/nodes.h"

namespace weft {

// Calls `leave` on every statement and compound expression outside types, after
// its children, with `facts` extended by the enclosing loops, branches, asserts
// and lets. It sees a tree.
Node RewriteWithFacts(Node root, Facts& facts,
                      absl::FunctionRef<Node(Node)> leave);

// For a mutator's own hook: rewrites each slot, with `facts` extended for it.
void MutateSlotsWithFacts(MutatorBase& mutator, Node& node, Facts& facts);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_REWRITE_REWRITE_WITH_FACTS_H_
