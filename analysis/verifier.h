// The gate between users' programs and the rest of Weft. The interpreter, the
// passes and the back ends may assume everything that it checks.

#ifndef WEFT_ANALYSIS_VERIFIER_H_
#define WEFT_ANALYSIS_VERIFIER_H_

#include "absl/status/status.h"
#include "ir/module.h"

namespace weft {

// The first fault in `module`, with its place. docs/semantics.md lists the
// rules.
absl::Status Verify(const Module& module);

}  // namespace weft

#endif  // WEFT_ANALYSIS_VERIFIER_H_
