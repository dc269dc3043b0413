// The simplifier: proved rules, and patterns for what rules cannot say, applied
// with what is known at each place. docs/simplifier.md describes it:
//
//   for i in 0..8 { if i < 10 { y[(j * 8 + i) % 8] = 0 } }
//   =>
//   for i in 0..8 { y[i] = 0 }

#ifndef WEFT_TRANSFORMS_SIMPLIFY_SIMPLIFY_H_
#define WEFT_TRANSFORMS_SIMPLIFY_SIMPLIFY_H_

#include "absl/status/statusor.h"
#include "analysis/facts.h"
#include "ir/nodes.h"
#include "transforms/pass.h"
#include "transforms/rewrite/pattern.h"

namespace weft {

absl::StatusOr<Function> Simplify(Function function,
                                  const PassContext& context);

// A scalar or vector expression, at a place where `facts` hold. It takes one
// sweep, where `Simplify` goes on until nothing changes.
Expr SimplifyExpr(Expr expr, Facts& facts);

// The rules on numbers, and those on conditions. With facts, these also replace
// whatever has a known value.
Patterns ArithmeticPatterns();
Patterns LogicPatterns();
// The part of those two that is of use without facts.
Patterns RulePatterns();

// A pass that runs only these patterns, as `simplify` does.
Pass::Run SimplifyWith(Patterns patterns);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SIMPLIFY_SIMPLIFY_H_
