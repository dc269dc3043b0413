// Ops that place whole operands in a larger result: concat, and padding with a
// constant. Whatever computes an operand can store it straight there.

#ifndef WEFT_TRANSFORMS_GRAPH_EMBEDDING_H_
#define WEFT_TRANSFORMS_GRAPH_EMBEDDING_H_

#include <optional>
#include <vector>

#include "ir/nodes.h"

namespace weft {

struct Embedding {
  struct Box {
    std::vector<Expr> origin;
    std::vector<Expr> extents;
  };

  static std::optional<Embedding> Of(const Call& call);

  // One for each of the call's first operands.
  std::vector<Box> parts;
  // The rest of the result. It holds `filler`, a tensor of rank 0, or else 0.
  std::vector<Box> border;
  Expr filler;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_EMBEDDING_H_
