// Makes pairs of an entry's inputs and outputs its state, which runtime/state.h
// keeps from call to call. A cache that is appended to gets room to spare, and
// is written in place:
//
//   func(x: f32[n, 8], past: f32[p, 8]) {
//     let present = concat(past, x)
//     return (f(present), present)
//   }
//   =>
//   func(x: f32[n, 8], past: f32[room, 8], length: bool[p, 0]) {
//     assert p + n <= room
//     let written = write_rows(past, x, p, p + n)
//     return (f(crop(written, [p + n, 8])), written, empty(bool[p + n, 0]))
//   }
//
// A length passes as the extent of an empty tensor, so it is still a symbol.

#ifndef WEFT_TRANSFORMS_GRAPH_KEEP_STATE_H_
#define WEFT_TRANSFORMS_GRAPH_KEEP_STATE_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/nodes.h"
#include "runtime/interface.h"

namespace weft {

// The names of an input and of an output. Both may have one `*`, which stands
// for the same text.
using StatePairs = std::vector<std::pair<std::string, std::string>>;

absl::StatusOr<Function> KeepState(Function function, const StatePairs& pairs);

// What that has recorded on the function.
std::vector<StatePort> StatePortsOf(const Function& entry);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_KEEP_STATE_H_
