#include "analysis/dominance.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace weft {
namespace {

// The reachable part of a graph, renumbered in depth-first preorder.
struct SpanningTree {
  std::vector<int> original;
  std::vector<int> parent;
  std::vector<std::vector<int>> predecessors;
};

SpanningTree SearchDepthFirst(const Successors& graph) {
  SpanningTree tree;
  std::vector<int> number(graph.size(), -1);
  std::vector<std::pair<int, int>> edges = {
      {0, 0}};  // From a number, to a node.
  while (!edges.empty()) {
    const auto [from, node] = edges.back();
    edges.pop_back();
    if (number[node] < 0) {
      number[node] = static_cast<int>(tree.original.size());
      tree.original.push_back(node);
      tree.parent.push_back(from);
      tree.predecessors.emplace_back();
      for (const int next : graph[node]) edges.emplace_back(number[node], next);
    }
    tree.predecessors[number[node]].push_back(from);
  }
  return tree;
}

// The immediate dominator of each node of `tree`.
class DominatorSearch {
 public:
  explicit DominatorSearch(const SpanningTree& tree)
      : tree_(tree), semi_(tree.parent.size()), ancestor_(semi_.size(), -1) {
    std::iota(semi_.begin(), semi_.end(), 0);
    least_ = semi_;
  }

  std::vector<int> Run() {
    const int count = static_cast<int>(semi_.size());
    std::vector<int> dominator(count, 0);
    std::vector<std::vector<int>> semidominated(count);
    for (int node = count - 1; node > 0; --node) {
      for (const int from : tree_.predecessors[node]) {
        semi_[node] = std::min(semi_[node], semi_[LeastAbove(from)]);
      }
      semidominated[semi_[node]].push_back(node);
      const int parent = ancestor_[node] = tree_.parent[node];
      for (const int waiting : std::exchange(semidominated[parent], {})) {
        const int least = LeastAbove(waiting);
        dominator[waiting] = semi_[least] < semi_[waiting] ? least : parent;
      }
    }
    for (int node = 1; node < count; ++node) {
      if (dominator[node] != semi_[node]) {
        dominator[node] = dominator[dominator[node]];
      }
    }
    return dominator;
  }

 private:
  // The node with the least semidominator on the linked path up from `node`,
  // which is compressed on the way.
  int LeastAbove(int node) {
    if (ancestor_[node] < 0) return node;
    for (int at = node; ancestor_[ancestor_[at]] >= 0; at = ancestor_[at]) {
      path_.push_back(at);
    }
    for (; !path_.empty(); path_.pop_back()) {
      const int at = path_.back();
      const int above = ancestor_[at];
      if (semi_[least_[above]] < semi_[least_[at]]) least_[at] = least_[above];
      ancestor_[at] = ancestor_[above];
    }
    return least_[node];
  }

  const SpanningTree& tree_;
  std::vector<int> semi_;
  std::vector<int> ancestor_;
  std::vector<int> least_;
  std::vector<int> path_;
};

}  // namespace

List<Jump> JumpsOf(const BasicBlock& block) {
  const List<Stmt> stmts = StatementsOf(block.body());
  if (stmts.empty()) return {};
  if (const auto* jump = stmts.back().TryAs<Jump>()) return {jump, 1};
  // A node's children are adjacent.
  if (const auto* branch = stmts.back().TryAs<Branch>()) {
    return {&branch->if_true(), 2};
  }
  return {};
}

Successors SuccessorsOf(const Cfg& cfg) {
  absl::flat_hash_map<const void*, int> positions;
  for (const BasicBlock& block : cfg.blocks()) {
    positions.emplace(block.label().address(), &block - cfg.blocks().data());
  }
  Successors graph;
  for (const BasicBlock& block : cfg.blocks()) {
    std::vector<int>& successors = graph.emplace_back();
    for (const Jump& jump : JumpsOf(block)) {
      const auto target = positions.find(jump.label().address());
      if (target != positions.end()) successors.push_back(target->second);
    }
  }
  return graph;
}

std::vector<int> ReversePostOrder(const Successors& graph) {
  std::vector<int> order;
  std::vector<bool> seen(graph.size());
  std::vector<std::pair<int, size_t>> path = {{0, graph[0].size()}};
  seen[0] = true;
  while (!path.empty()) {
    auto& [node, left] = path.back();
    if (left == 0) {
      order.push_back(node);
      path.pop_back();
    } else if (const int next = graph[node][--left]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, graph[next].size());
    }
  }
  std::ranges::reverse(order);
  return order;
}

Dominance::Dominance(const Successors& graph)
    : first_(graph.size(), kNone),
      last_(graph.size(), kNone),
      parent_(graph.size()) {
  if (graph.empty()) return;
  const SpanningTree tree = SearchDepthFirst(graph);
  const std::vector<int> dominator = DominatorSearch(tree).Run();
  // A dominator has a lower number than what it dominates, so one pass sizes
  // the subtrees and another lays them out.
  const int count = static_cast<int>(dominator.size());
  std::vector<int> size(count, 1);
  for (int node = count - 1; node > 0; --node) {
    size[dominator[node]] += size[node];
  }
  std::vector<int> next_free(count, 0);
  for (int node = 0; node < count; ++node) {
    const int first = next_free[dominator[node]];
    next_free[dominator[node]] += size[node];
    next_free[node] = first + 1;
    parent_[tree.original[node]] = tree.original[dominator[node]];
    first_[tree.original[node]] = first;
    last_[tree.original[node]] = first + size[node] - 1;
  }
}

}  // namespace weft
