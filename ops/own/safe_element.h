// Turns an element as a user builds it into one that passes can trust.

#ifndef WEFT_OPS_OWN_SAFE_ELEMENT_H_
#define WEFT_OPS_OWN_SAFE_ELEMENT_H_

#include "analysis/facts.h"
#include "ir/nodes.h"

namespace weft::own_ops {

// Computes a shared value once, and gives each reduction variables of its own:
//
//   (a + b) * (a + b)   =>   { let t = a + b; t * t }
Expr BindSharedValues(const Expr& element);

// Checks each subscript that `facts` do not prove in range:
//
//   x[i + 1]   =>   { let at = checked(i + 1, n); x[at] }
//
// `check-bounds` cannot do this later, since fusion replaces the load by the
// operand's own element, which may ignore the subscript.
Expr WithCheckedSubscripts(const Expr& element, Facts& facts, Span span);

// For such a block, once its load is replaced. Passes drop a let that nothing
// uses, so a check of that kind becomes a part of the value:
//
//   { let at = checked(k, n); 1.0 }
//   =>
//   { let at = k; if at >= 0 && at < n { 1.0 } else { f32(checked(at, n)) } }
Expr KeepChecks(const Block& block);

}  // namespace weft::own_ops

#endif  // WEFT_OPS_OWN_SAFE_ELEMENT_H_
