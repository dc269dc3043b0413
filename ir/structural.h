// Equality and hashing by structure. Variables that the two sides define at the
// same places correspond; free ones must be identical. Names, spans and sharing
// do not count. Both take time linear in the size of a DAG.

#ifndef WEFT_IR_STRUCTURAL_H_
#define WEFT_IR_STRUCTURAL_H_

#include <cstddef>

#include "ir/nodes/node.h"

namespace weft {

// Either node may be null.
bool StructuralEqual(const Node& a, const Node& b);
// Stable within one process.
size_t StructuralHash(const Node& node);

// For hash tables keyed by structure.
struct StructuralHasher {
  size_t operator()(const Node& node) const { return StructuralHash(node); }
};
struct StructuralEquality {
  bool operator()(const Node& a, const Node& b) const {
    return StructuralEqual(a, b);
  }
};

}  // namespace weft

#endif  // WEFT_IR_STRUCTURAL_H_
