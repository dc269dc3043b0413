// The type rule of each kind of node.

#ifndef WEFT_ANALYSIS_VERIFY_TYPES_H_
#define WEFT_ANALYSIS_VERIFY_TYPES_H_

#include "absl/status/status.h"
#include "ir/module.h"

namespace weft::verify {

// Checks `node` alone, given that its children are right. It stands in
// `function`, of `module`. The error may have no place.
absl::Status CheckTypeRule(const Node& node, const Function& function,
                           const Module& module);

// Checks the arguments of a jump to `target`.
absl::Status CheckJumpArguments(const Jump& jump, const BasicBlock& target);

}  // namespace weft::verify

#endif  // WEFT_ANALYSIS_VERIFY_TYPES_H_
