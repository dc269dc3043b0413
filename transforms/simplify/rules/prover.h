// Asks Z3 whether one scalar expression may replace another. For tests only.
//
// Sized integers are bit-vectors, floats are IEEE numbers, and `index` is the
// integers within 64 bits. Failure is modelled too: `index` may overflow, and a
// variable stands for an expression that may fail if it is evaluated.

#ifndef WEFT_TRANSFORMS_SIMPLIFY_RULES_PROVER_H_
#define WEFT_TRANSFORMS_SIMPLIFY_RULES_PROVER_H_

#include <cstdint>

#include "ir/nodes.h"

namespace weft {

enum class Verdict : uint8_t { kProved, kRefuted, kUndecided };

// The claim: wherever `when` holds and `from` does not fail, `to` does not fail
// and has the same value. Parts made of constant wildcards alone are taken not
// to overflow, since the matcher declines otherwise. Z3 works under a limit of
// steps, not of time.
Verdict ProveReplacement(const Expr& when, const Expr& from, const Expr& to);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SIMPLIFY_RULES_PROVER_H_
