// The matcher for the rules of transforms/simplify/rules/.

#ifndef WEFT_TRANSFORMS_SIMPLIFY_APPLY_RULES_H_
#define WEFT_TRANSFORMS_SIMPLIFY_APPLY_RULES_H_

#include <vector>

#include "ir/nodes.h"
#include "transforms/rewrite/pattern.h"

namespace weft {

// What the first rule that fits makes of the operator `expr`, or null. Where a
// rule's result is no larger than `expr` itself, it also looks through
// variables that are bound to a single operation.
Expr ApplyRules(const Expr& expr, Rewriter& rewriter);

// `pattern` with its commutative operands, and the sides of its comparisons, in
// every order.
std::vector<Expr> Spellings(const Expr& pattern);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SIMPLIFY_APPLY_RULES_H_
