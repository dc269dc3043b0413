// A counted loop in normal form, apart from its body.

#ifndef WEFT_ANALYSIS_LOOPS_LOOP_H_
#define WEFT_ANALYSIS_LOOPS_LOOP_H_

#include "ir/arithmetic.h"
#include "ir/nodes.h"

namespace weft {

// A loop over [0, extent), in steps of 1. The extent is not negative.
struct Loop {
  Var var;
  Expr extent;
  ForKind kind = ForKind::kSerial;
};

// How often a loop over [begin, end) runs. `end - begin` must not overflow.
inline Expr ExtentOf(const Expr& begin, const Expr& end, const Expr& step) {
  return Max(CeilDiv(end - begin, step), 0);
}

}  // namespace weft

#endif  // WEFT_ANALYSIS_LOOPS_LOOP_H_
