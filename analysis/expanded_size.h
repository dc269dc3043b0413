// The size of a module when each shared node counts once for every path to it.
// A few lines of text can describe 2^60 operations, which the IR holds and
// verifies with ease, but which would take for ever to run or to compile.

#ifndef WEFT_ANALYSIS_EXPANDED_SIZE_H_
#define WEFT_ANALYSIS_EXPANDED_SIZE_H_

#include <cstdint>

#include "absl/status/status.h"
#include "ir/module.h"

namespace weft {

inline constexpr int64_t kMaxExpandedSize = int64_t{1} << 26;

// Refuses a module of more than kMaxExpandedSize nodes as a tree. Takes time
// linear in its size as a DAG.
absl::Status CheckExpandedSize(const Module& module);

}  // namespace weft

#endif  // WEFT_ANALYSIS_EXPANDED_SIZE_H_
