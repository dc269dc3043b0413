// Counts what happens to users' ops and to their ONNX bindings. Nothing tells
// whether the code of a definition has changed, so whoever keeps a compiled
// model compares the counts from before and after compiling it.

#ifndef WEFT_OPS_OWN_USAGE_H_
#define WEFT_OPS_OWN_USAGE_H_

#include <atomic>
#include <cstdint>

namespace weft::own_ops {

// How often a call was given its type, or a binding was made or followed.
inline constinit std::atomic<uint64_t> uses = 0;
// How often an op or a binding took the place of another.
inline constinit std::atomic<uint64_t> replacements = 0;

}  // namespace weft::own_ops

#endif  // WEFT_OPS_OWN_USAGE_H_
