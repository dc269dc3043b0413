// How `Surroundings` goes through a `cfg`: down the tree of dominators. What
// held at the end of a block still holds in each block that it dominates, since
// no variable can get a new value there unless that block runs again too.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "analysis/loops/block_facts.h"
#include "analysis/loops/block_tree.h"
#include "analysis/loops/surroundings.h"
#include "ir/arithmetic.h"
#include "ir/stack.h"

namespace weft {

class Surroundings::BlockWalk {
 public:
  BlockWalk(const Cfg& cfg, Surroundings& around,
            absl::FunctionRef<void(size_t)> visit)
      : cfg_(cfg),
        around_(around),
        visit_(visit),
        tree_(cfg),
        facts_(cfg, tree_, around.facts_) {}

  void VisitReachable() {
    const Scope scope(around_);
    // With no natural loops to go by, each block that runs is a round.
    if (!tree_.is_reducible()) around_.Invent(DType::kIndex, /*is_loop=*/true);
    Visit(0, Expr());
  }

  // Such a block may name what any earlier one defines.
  void VisitUnreachable() {
    const Dominance& dominance = tree_.dominance();
    int end = static_cast<int>(cfg_.blocks().size());
    while (end > 0 && dominance.IsReachable(end - 1)) --end;
    const Scope scope(around_);
    for (int at = 0; at < end; ++at) {
      const BasicBlock& block = cfg_.blocks()[at];
      for (const Var& param : block.params()) around_.PushOpaque(param);
      if (dominance.IsReachable(at)) {
        for (const Stmt& stmt : StatementsOf(block.body())) around_.Learn(stmt);
      } else {
        around_.Push({.holds = Bool(false)});
        visit_(at);
      }
    }
  }

 private:
  // `tested` is the pinned condition of the branch that ends the parent.
  void Visit(int at, const Expr& tested) {
    const Scope scope(around_);
    const BlockTree::Block& block = tree_[at];
    const std::vector<size_t> left(
        open_loops_.begin() + static_cast<ptrdiff_t>(block.loops_around),
        open_loops_.end());
    open_loops_.resize(block.loops_around);
    SetEnded(left, true);

    if (block.entries.size() == 1 && tested) {
      around_.Push({.holds = block.entries[0].holds
                                 ? tested
                                 : Unary(UnaryOp::kNot, tested)});
    } else if (block.entries.size() > 1 && !block.always_follows) {
      around_.Push({.holds = around_.Invent(DType::kBool)});
    }
    DefineParameters(at);
    facts_.Enter(at);
    visit_(at);
    const Expr own =
        block.exits.size() > 1 ? around_.Pin(block.exits[0].condition) : Expr();
    for (const int child : block.children) {
      WithStack([&] { Visit(child, own); });
    }

    SetEnded(left, false);
    open_loops_.resize(block.loops_around);
    open_loops_.insert(open_loops_.end(), left.begin(), left.end());
  }

  void SetEnded(List<size_t> loops, bool has_ended) {
    for (const size_t loop : loops) {
      around_.enclosures_[loop].has_ended = has_ended;
      around_.enclosures_[loop].is_loop = !has_ended;
    }
  }

  void DefineParameters(int at) {
    const BlockTree::Block& block = tree_[at];
    const List<Var> params = cfg_.blocks()[at].params();
    // A pinned value may become code, which can only name earlier blocks' lets.
    if (block.has_one_edge() && block.entries[0].from < at) {
      for (size_t i = 0; i < params.size(); ++i) {
        around_.LearnValue(params[i], block.entries[0].jump.args()[i]);
      }
      return;
    }
    const std::vector<Expr> values =
        block.is_header ? OpenLoop(at) : std::vector<Expr>(params.size());
    for (size_t i = 0; i < params.size(); ++i) {
      around_.PushOpaque(params[i]);
      if (!params[i].type().IsScalar(DType::kIndex)) continue;
      Expr holds = around_.Pin(facts_.InvariantOf(params[i]));
      if (values[i]) holds = And(std::move(holds), Eq(params[i], values[i]));
      if (!holds.Is<IntConst>()) around_.Push({.holds = holds});
    }
  }

  // Gives, in terms of the round, the parameters that move in equal steps. The
  // others are null.
  std::vector<Expr> OpenLoop(int header) {
    const std::vector<BlockEdge>& entries = tree_[header].entries;
    const BasicBlock& block = cfg_.blocks()[header];
    const Var round = IndexVar("^" + block.label().name());
    std::vector<Expr> values(block.params().size());
    for (size_t i = 0; entries.size() == 1 && i < values.size(); ++i) {
      if (const std::optional<int64_t> step = facts_.StepOf(header, i)) {
        values[i] = around_.Pin(entries[0].jump.args()[i]) + (round * *step);
      }
    }
    around_.invented_.insert(round);
    open_loops_.push_back(around_.enclosures_.size());
    around_.Push({.var = round, .holds = Ge(round, 0), .is_loop = true});
    return values;
  }

  const Cfg& cfg_;
  Surroundings& around_;
  absl::FunctionRef<void(size_t)> visit_;
  BlockTree tree_;
  BlockFacts facts_;
  // The positions, among the enclosures, of the loops that the block lies in.
  std::vector<size_t> open_loops_;
};

void Surroundings::ForEachBlock(const Cfg& cfg,
                                absl::FunctionRef<void(size_t)> visit) {
  BlockWalk walk(cfg, *this, visit);
  walk.VisitReachable();
  walk.VisitUnreachable();
}

}  // namespace weft
