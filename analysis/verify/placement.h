// Which nodes and which types of value may stand where: in a func or a kernel,
// in a dataflow block, in a graph of blocks, or in an attribute.

#ifndef WEFT_ANALYSIS_VERIFY_PLACEMENT_H_
#define WEFT_ANALYSIS_VERIFY_PLACEMENT_H_

#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/status/status.h"
#include "ir/nodes.h"

namespace weft::verify {

// All that the rules need to know of what encloses a node.
struct Place {
  // The statements that the sequence at hand may hold.
  enum class Holder : uint8_t { kOther, kDataflow, kBlock, kBasicBlock };

  // Types and attributes describe code, and are under no level's rules.
  bool is_description = false;
  bool in_dataflow = false;
  bool in_block_expression = false;
  bool in_special_loop = false;
  Holder holder = Holder::kOther;

  // The place of a child of `parent`, which is here.
  Place Inside(const Node& parent, size_t child) const;

  friend bool operator==(const Place&, const Place&) = default;
  template <class H>
  friend H AbslHashValue(H state, const Place& place) {
    return H::combine(std::move(state), place.is_description, place.in_dataflow,
                      place.in_block_expression, place.in_special_loop,
                      place.holder);
  }
};

// Checks that a child, which is present, may be in its slot of `parent`. The
// parent stands at `place` in `function`. The error has no place.
absl::Status CheckPlacement(const Node& parent, size_t child,
                            const Place& place, const Function& function);

}  // namespace weft::verify

#endif  // WEFT_ANALYSIS_VERIFY_PLACEMENT_H_
