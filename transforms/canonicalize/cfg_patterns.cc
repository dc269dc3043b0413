#include "transforms/canonicalize/cfg_patterns.h"

#include <ranges>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/dominance.h"
#include "ir/structural.h"
#include "transforms/simplify/control_flow.h"

namespace weft {
namespace {

Stmt NeedlessBranch(const Branch& branch, Rewriter& rewriter) {
  if (const auto known = AsInt(branch.condition())) {
    return *known != 0 ? branch.if_true() : branch.if_false();
  }
  if (StructuralEqual(branch.if_true(), branch.if_false())) {
    return rewriter.CanDrop(branch.condition()) ? branch.if_true() : Jump();
  }
  const auto* negation = branch.condition().TryAs<Unary>();
  return negation != nullptr
             ? Branch(negation->value(), branch.if_false(), branch.if_true())
             : Stmt();
}

// Drops unreachable blocks, and appends to a block the one that only it jumps
// to.
Stmt MergeBlocks(const Cfg& cfg, Rewriter& /*rewriter*/) {
  const Successors graph = SuccessorsOf(cfg);
  const std::vector<int> order = ReversePostOrder(graph);
  std::vector<int> entries(graph.size());
  for (const int block : order) {
    for (const int next : graph[block]) ++entries[next];
  }
  std::vector<bool> merged(graph.size());
  std::vector<BasicBlock> blocks;
  for (const int head : order) {
    if (merged[head]) continue;
    std::vector<Stmt> body;
    for (int at = head;; at = graph[at][0]) {
      const List<Stmt> own = StatementsOf(cfg.blocks()[at].body());
      body.insert(body.end(), own.begin(), own.end());
      if (graph[at].size() != 1 || entries[graph[at][0]] != 1) break;
      merged[graph[at][0]] = true;
      const List<Var> params = cfg.blocks()[graph[at][0]].params();
      body.pop_back();
      for (size_t i = 0; i < params.size(); ++i) {
        body.push_back(Let(params[i], own.back().As<Jump>().args()[i]));
      }
    }
    blocks.emplace_back(cfg.blocks()[head]).set_body(Sequence(body));
  }
  if (blocks.size() == 1) return Scoped(blocks[0].body());
  return blocks.size() < graph.size() ? Cfg(blocks) : Stmt();
}

// Sends jumps past the blocks that only jump on.
Stmt SkipEmptyBlocks(const Cfg& cfg, Rewriter& /*rewriter*/) {
  const Successors graph = SuccessorsOf(cfg);
  const std::vector<int> order = ReversePostOrder(graph);
  if (order.size() < graph.size()) return {};
  absl::flat_hash_map<Var, Jump> onward;
  const auto followed = [&](const Jump& jump) {
    const auto found = onward.find(jump.label());
    return found != onward.end() ? found->second : jump;
  };
  // Going backwards collapses a whole chain, and leaves one block of a cycle.
  for (const int at : order | std::views::drop(1) | std::views::reverse) {
    const BasicBlock& block = cfg.blocks()[at];
    if (!block.params().empty() || !block.body().Is<Jump>()) continue;
    const Jump jump = followed(block.body().As<Jump>());
    if (jump.label() != block.label()) onward[block.label()] = jump;
  }
  if (onward.empty()) return {};
  std::vector<BasicBlock> blocks;
  for (const int at : order) {
    BasicBlock& block = blocks.emplace_back(cfg.blocks()[at]);
    if (graph[at].empty()) continue;
    const List<Stmt> own = StatementsOf(block.body());
    std::vector<Stmt> body(own.begin(), own.end());
    const auto* branch = own.back().TryAs<Branch>();
    body.back() =
        branch != nullptr
            ? Stmt(Branch(branch->condition(), followed(branch->if_true()),
                          followed(branch->if_false())))
            : followed(own.back().As<Jump>());
    block.set_body(Sequence(body));
  }
  return Cfg(blocks);
}

}  // namespace

Patterns CfgPatterns() {
  return {MakePattern("needless-branch", NeedlessBranch),
          MakePattern("merge-blocks", MergeBlocks, 2),
          MakePattern("skip-empty-blocks", SkipEmptyBlocks)};
}

}  // namespace weft
