#include "transforms/rewrite/block_arguments.h"

#include <cstddef>
#include <utility>

namespace weft {

BlockArguments::BlockArguments(const Cfg& cfg)
    : graph_(SuccessorsOf(cfg)), dominance_(graph_), targets_(graph_.size()) {
  for (int at = 0; at < std::ssize(graph_); ++at) {
    positions_[cfg.blocks()[at].label()] = at;
    Await(at, 1);
  }
}

void BlockArguments::Await(int from, int count) {
  if (!dominance_.IsReachable(from)) return;
  for (const int to : graph_[from]) {
    targets_[to].awaited += count;
    if (!dominance_.Dominates(to, from)) targets_[to].awaited_entries += count;
  }
}

std::vector<Let> BlockArguments::KnownIn(const BasicBlock& block) const {
  std::vector<Let> known;
  const Target& target = targets_[next_];
  for (size_t i = 0; target.awaited == 0 && i < target.args.size(); ++i) {
    if (target.args[i]) known.emplace_back(block.params()[i], target.args[i]);
  }
  return known;
}

void BlockArguments::Leave(const BasicBlock& block) {
  const int at = next_++;
  const bool may_run =
      at == 0 || targets_[at].is_reached || targets_[at].awaited_entries > 0;
  Await(at, -1);
  if (!may_run) return;
  for (const Jump& jump : JumpsOf(block)) {
    Target& target = targets_[positions_.at(jump.label())];
    const List<Expr> args = jump.args();
    if (!std::exchange(target.is_reached, true)) {
      target.args.assign(args.begin(), args.end());
    }
    for (size_t i = 0; i < args.size(); ++i) {
      Expr& common = target.args[i];
      if (!common.Is<IntConst>() || AsInt(common) != AsInt(args[i])) {
        common = Expr();
      }
    }
  }
}

}  // namespace weft
