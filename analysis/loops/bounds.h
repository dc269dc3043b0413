// Whether a subscript is in range, decided by isl.

#ifndef WEFT_ANALYSIS_LOOPS_BOUNDS_H_
#define WEFT_ANALYSIS_LOOPS_BOUNDS_H_

#include <string>

#include "analysis/loops/surroundings.h"

namespace weft {

struct BoundsVerdict {
  enum Kind : uint8_t { kInRange, kOutOfRange, kUnknown } kind;
  // For kOutOfRange, inputs and an iteration that do it: "n = 1, i = 0".
  std::string witness = "";
};

// For a subscript, perhaps a vector, of an access at `around`. `predicate` may
// be null. A proof lets arithmetic on data wrap. A witness takes no account of
// a `return` or an `assert` in an earlier branch or loop.
BoundsVerdict JudgeSubscript(const Expr& index, const Expr& extent,
                             const Expr& predicate, int lanes,
                             Surroundings& around, bool wants_witness);

}  // namespace weft

#endif  // WEFT_ANALYSIS_LOOPS_BOUNDS_H_
