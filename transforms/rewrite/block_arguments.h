// The block parameters to which every jump passes the same integer, found while
// a sweep rewrites the blocks in order. A decided branch then decides the next
// one in the same sweep:
//
//   ^a:           branch true, ^b(true), ^b(false)
//   ^b(c: bool):  branch c, ^then, ^else

#ifndef WEFT_TRANSFORMS_REWRITE_BLOCK_ARGUMENTS_H_
#define WEFT_TRANSFORMS_REWRITE_BLOCK_ARGUMENTS_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/dominance.h"
#include "ir/nodes.h"

namespace weft {

class BlockArguments {
 public:
  explicit BlockArguments(const Cfg& cfg);

  // The parameters of the next block that are known, each with its value.
  std::vector<Let> KnownIn(const BasicBlock& block) const;
  // Takes that block as rewritten, and moves on.
  void Leave(const BasicBlock& block);

 private:
  struct Target {
    // The jumps to it from blocks that are yet to be rewritten, and how many of
    // those could be the first to arrive.
    int awaited = 0;
    int awaited_entries = 0;
    bool is_reached = false;
    // An argument is null unless all jumps so far pass that integer.
    std::vector<Expr> args;
  };

  void Await(int from, int count);

  Successors graph_;
  Dominance dominance_;
  absl::flat_hash_map<Var, int> positions_;
  std::vector<Target> targets_;
  int next_ = 0;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_REWRITE_BLOCK_ARGUMENTS_H_
