// The measure that guarantees an end to simplification: every rule lowers it.

#ifndef WEFT_TRANSFORMS_SIMPLIFY_WEIGHT_H_
#define WEFT_TRANSFORMS_SIMPLIFY_WEIGHT_H_

#include <cstdint>

#include "ir/nodes.h"

namespace weft {

// Of the node alone. Most weigh 1. One that has a cheaper form under some
// condition weighs 2: a variable, `abs`, and a division that does not round
// down.
inline int OwnWeight(const Node& node) {
  if (const auto* binary = node.TryAs<Binary>()) {
    const BinaryOp op = binary->op();
    return op == BinaryOp::kDiv || op == BinaryOp::kMod ||
                   op == BinaryOp::kCeilDiv
               ? 2
               : 1;
  }
  const auto* unary = node.TryAs<Unary>();
  return node.Is<Var>() || (unary != nullptr && unary->op() == UnaryOp::kAbs)
             ? 2
             : 1;
}

// Of the tree. It recurses, so is for small expressions.
inline int Weight(const Node& node) {
  int weight = OwnWeight(node);
  for (const Node& child : node.children()) weight += child ? Weight(child) : 0;
  return weight;
}

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SIMPLIFY_WEIGHT_H_
