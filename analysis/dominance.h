// Which nodes of a graph lie on every path from its entry to another node. Any
// graph will do, irreducible or with unreachable nodes.

#ifndef WEFT_ANALYSIS_DOMINANCE_H_
#define WEFT_ANALYSIS_DOMINANCE_H_

#include <vector>

#include "ir/nodes.h"

namespace weft {

// For each node, the nodes that it leads to. Node 0 is the entry.
using Successors = std::vector<std::vector<int>>;

// The jumps that end a block: none, one, or the two of a branch.
List<Jump> JumpsOf(const BasicBlock& block [[clang::lifetimebound]]);
// Blocks by position. A jump to a label that `cfg` lacks is no edge.
Successors SuccessorsOf(const Cfg& cfg);
// The reachable nodes, each after all that dominate it.
std::vector<int> ReversePostOrder(const Successors& graph);

class Dominance {
 public:
  // Lengauer and Tarjan's algorithm: O(edges * log(nodes)), with no recursion.
  explicit Dominance(const Successors& graph);

  bool IsReachable(int node) const { return first_[node] != kNone; }
  // A node dominates itself, and every node dominates an unreachable one.
  bool Dominates(int a, int b) const {
    return !IsReachable(b) || (first_[a] <= first_[b] && first_[b] <= last_[a]);
  }
  // The nearest other node that dominates a reachable one. The entry is its
  // own.
  int ImmediateDominator(int node) const { return parent_[node]; }

 private:
  static constexpr int kNone = -1;

  // The range that each node's subtree has in a preorder of the dominator tree.
  std::vector<int> first_;
  std::vector<int> last_;
  std::vector<int> parent_;
};

}  // namespace weft

#endif  // WEFT_ANALYSIS_DOMINANCE_H_
