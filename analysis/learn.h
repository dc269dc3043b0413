// What a program's own structure teaches `Facts` on the way through it.

#ifndef WEFT_ANALYSIS_LEARN_H_
#define WEFT_ANALYSIS_LEARN_H_

#include <cstddef>

#include "analysis/facts.h"
#include "ir/nodes.h"

namespace weft {

// Whether something may hold inside this slot that does not hold around it.
inline bool HasOwnFacts(const Node& node, size_t slot) {
  return node.info().slots[slot].role == Role::kRegion ||
         (node.Is<Select>() && slot != Select::condition_slot);
}

// Learns what holds inside such a slot.
void LearnForSlot(Facts& facts, const Node& node, size_t slot);

// Learns what holds after `node`, to the end of its scope.
void LearnFromStatement(Facts& facts, const Node& node);

// Whether something may be learnt inside `node` that does not hold after it. A
// block's asserts do not hold in the blocks that follow it in the text.
inline bool HasScopedFacts(const Node& node) {
  return (!node.info().only_uses && !node.Is<Let>()) || node.Is<Select>() ||
         node.Is<Block>();
}

}  // namespace weft

#endif  // WEFT_ANALYSIS_LEARN_H_
