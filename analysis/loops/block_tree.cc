#include "analysis/loops/block_tree.h"

#include <numeric>
#include <ranges>
#include <vector>

namespace weft {
namespace {

// `graph` with its edges turned round. Node 0 is the way out, and each block's
// number is one higher.
Successors Reversed(const Successors& graph) {
  Successors reversed(graph.size() + 1);
  for (int from = 0; from < std::ssize(graph); ++from) {
    if (graph[from].empty()) reversed[0].push_back(from + 1);
    for (const int to : graph[from]) reversed[to + 1].push_back(from + 1);
  }
  return reversed;
}

Expr ConditionOf(const BasicBlock& block) {
  const auto* branch = StatementsOf(block.body()).back().TryAs<Branch>();
  return branch != nullptr ? branch->condition() : Expr();
}

}  // namespace

BlockTree::BlockTree(const Cfg& cfg) : BlockTree(cfg, SuccessorsOf(cfg)) {}

BlockTree::BlockTree(const Cfg& cfg, const Successors& graph)
    : dominance_(graph), blocks_(graph.size()) {
  const Dominance post_dominance(Reversed(graph));
  const std::vector<int> order = ReversePostOrder(graph);
  std::vector<bool> is_passed(graph.size());
  for (const int at : order) {
    is_passed[at] = true;
    if (at != 0) {
      const int parent = dominance_.ImmediateDominator(at);
      blocks_[parent].children.push_back(at);
      blocks_[at].always_follows = post_dominance.IsReachable(parent + 1) &&
                                   post_dominance.IsReachable(at + 1) &&
                                   post_dominance.Dominates(at + 1, parent + 1);
    }
    const BasicBlock& block = cfg.blocks()[at];
    for (size_t i = 0; i < graph[at].size(); ++i) {
      const int to = graph[at][i];
      const BlockEdge edge = {at, to, JumpsOf(block)[i], ConditionOf(block),
                              i == 0};
      const bool goes_back = dominance_.Dominates(to, at);
      blocks_[at].exits.push_back(edge);
      (goes_back ? blocks_[to].back_edges : blocks_[to].entries)
          .push_back(edge);
      is_reducible_ &= goes_back || !is_passed[to];
    }
  }
  if (is_reducible_) FindLoops(order);
}

// A loop is what leads to its back edges without passing its header. Inner
// loops are found first, and each then stands for all its blocks.
void BlockTree::FindLoops(const std::vector<int>& order) {
  std::vector<int> enclosing(blocks_.size(), -1);
  std::vector<int> leader(blocks_.size());
  std::iota(leader.begin(), leader.end(), 0);
  for (const int header : std::views::reverse(order)) {
    std::vector<int> pending;
    for (const BlockEdge& edge : blocks_[header].back_edges) {
      pending.push_back(edge.from);
    }
    blocks_[header].is_header = !pending.empty();
    while (!pending.empty()) {
      int at = pending.back();
      pending.pop_back();
      for (; leader[at] != at; at = leader[at]) leader[at] = leader[leader[at]];
      if (at == header) continue;
      enclosing[at] = leader[at] = header;
      for (const BlockEdge& edge : blocks_[at].entries) {
        pending.push_back(edge.from);
      }
    }
  }
  for (const int at : order) {
    if (enclosing[at] < 0) continue;
    blocks_[at].loops_around = blocks_[enclosing[at]].loops_around + 1;
  }
}

}  // namespace weft
