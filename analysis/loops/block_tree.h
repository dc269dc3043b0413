// The blocks of a `cfg` as a tree of dominators, with the edges into each block
// and the natural loops around it.

#ifndef WEFT_ANALYSIS_LOOPS_BLOCK_TREE_H_
#define WEFT_ANALYSIS_LOOPS_BLOCK_TREE_H_

#include <cstddef>
#include <vector>

#include "analysis/dominance.h"
#include "ir/nodes.h"

namespace weft {

// A jump between reachable blocks, which are named by their positions.
struct BlockEdge {
  int from = 0;
  int to = 0;
  Jump jump;
  // The jump is taken where `condition` has the value `holds`. The condition of
  // a `goto` is null.
  Expr condition = Expr();
  bool holds = true;
};

class BlockTree {
 public:
  struct Block {
    // In reverse postorder, so only a cycle leads from one to an earlier one.
    std::vector<int> children;
    std::vector<BlockEdge> exits;
    // A back edge comes from a block that this one dominates. Every other edge
    // is an entry. A single entry comes from the block's parent.
    std::vector<BlockEdge> entries;
    std::vector<BlockEdge> back_edges;
    // Whether it heads a natural loop, and how many other loops it lies in. An
    // irreducible graph is taken to have no such loops.
    bool is_header = false;
    size_t loops_around = 0;
    // Whether every way out of the `cfg` from its parent passes through it.
    bool always_follows = true;

    bool has_one_edge() const {
      return entries.size() == 1 && back_edges.empty();
    }
  };

  explicit BlockTree(const Cfg& cfg);

  const Block& operator[](int block) const { return blocks_[block]; }
  const Dominance& dominance() const { return dominance_; }
  // Whether every cycle has a block that dominates the rest of it.
  bool is_reducible() const { return is_reducible_; }

 private:
  BlockTree(const Cfg& cfg, const Successors& graph);
  void FindLoops(const std::vector<int>& order);

  Dominance dominance_;
  std::vector<Block> blocks_;
  bool is_reducible_ = true;
};

}  // namespace weft

#endif  // WEFT_ANALYSIS_LOOPS_BLOCK_TREE_H_
