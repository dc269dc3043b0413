// What holds at the start of each block of a `cfg`, beyond what held at the end
// of its immediate dominator: the condition of its only entry, and bounds on
// its parameters.
//
//   ^entry:           goto ^head(0)
//   ^head(i: index):  branch i < n, ^body, ^exit      // 0 <= i <= n
//   ^body:            goto ^head(i + 1)               // i < n
//
// The bounds are guessed from the arguments and the comparisons nearby. All are
// assumed, and those that some jump does not keep are dropped, until the rest
// hold by induction. This is Houdini's method, and any graph will do for it.

#ifndef WEFT_ANALYSIS_LOOPS_BLOCK_FACTS_H_
#define WEFT_ANALYSIS_LOOPS_BLOCK_FACTS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/facts.h"
#include "analysis/loops/block_tree.h"
#include "ir/nodes.h"

namespace weft {

class BlockFacts {
 public:
  // `facts` hold before `cfg`. All three arguments must outlive it.
  BlockFacts(const Cfg& cfg, const BlockTree& tree, Facts& facts);

  // Takes the facts from the end of the block's parent to its own start.
  void Enter(int block);
  // A condition on a block's parameter that always holds.
  Expr InvariantOf(const Var& param) const;
  // The number that every back edge of `block` adds to an `index` parameter.
  std::optional<int64_t> StepOf(int block, size_t param) const;

 private:
  struct Bound {
    Expr limit;
    bool is_upper = false;
    bool is_strict = false;

    Expr On(const Expr& value) const;
  };
  struct Parameter {
    std::vector<Bound> bounds;
    // No argument is data. So between two sizes it is like a loop's variable.
    bool is_counter = false;
  };

  void Guess(int block);
  std::vector<Expr> ComparedNear(int block) const;
  bool IsFixedIn(const Expr& limit, int block) const;
  bool Check(int block, std::vector<bool>& is_entered);
  bool Weaken(const BlockEdge& edge);
  void Cross(const BlockEdge& edge);
  void LearnBounds(const Var& param, List<Bound> bounds);
  std::vector<Compare> ComparisonsIn(const Expr& condition, bool holds) const;
  std::optional<int64_t> OffsetFrom(const Var& param, Expr value) const;

  const Cfg& cfg_;
  const BlockTree& tree_;
  Facts& facts_;
  // The block that defines each variable, and the values of those that are lets
  // or have one argument.
  absl::flat_hash_map<Expr, int> homes_;
  absl::flat_hash_map<Expr, Expr> values_;
  // The integer parameters that have several arguments.
  absl::flat_hash_map<Expr, Parameter> params_;
};

}  // namespace weft

#endif  // WEFT_ANALYSIS_LOOPS_BLOCK_FACTS_H_
