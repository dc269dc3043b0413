// Checks that each use of a variable sees its definition. Scopes come from the
// slots' roles, so registered kinds are checked too. Dataflow blocks, `free`
// and graphs of blocks then narrow what is visible.

#ifndef WEFT_ANALYSIS_VERIFY_SCOPES_H_
#define WEFT_ANALYSIS_VERIFY_SCOPES_H_

#include "absl/status/status.h"
#include "ir/nodes.h"

namespace weft::verify {

// A shared node is entered once. Where it recurs in a scope that differs in a
// way that could matter, its variables alone are checked again, by a walk of
// its DAG.
absl::Status CheckScopes(const Function& function);

}  // namespace weft::verify

#endif  // WEFT_ANALYSIS_VERIFY_SCOPES_H_
