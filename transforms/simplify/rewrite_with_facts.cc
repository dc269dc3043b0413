#include "transforms/simplify/rewrite_with_facts.h"

#include <optional>
#include <utility>

#include "ir/mutator.h"

namespace weft {
namespace {

// What holds inside one region of `node`.
void LearnForRegion(Facts& facts, const Node& node, size_t slot) {
  if (const auto* loop = node.TryAs<For>()) {
    facts.LearnRange(loop->var(), loop->begin(), loop->end(), loop->step());
  } else if (node.Is<If>() || node.Is<Conditional>() || node.Is<Branch>()) {
    facts.Assume(node.children()[0].As<Expr>(), slot == 1);
  } else if (const auto* logical = node.TryAs<Logical>()) {
    if (logical->lanes() == 1) {
      facts.Assume(logical->lhs(), logical->op() == LogicalOp::kAnd);
    }
  } else if (const auto* general = node.TryAs<While>()) {
    if (slot != While::condition_slot) facts.Assume(general->condition());
  } else if (const auto* reduce = node.TryAs<Reduce>()) {
    if (slot == Reduce::combiner_slot) return;
    for (const Axis& axis : reduce->axes()) {
      facts.LearnRange(axis.var(), axis.begin(), axis.end());
    }
    if (slot == Reduce::source_slot && reduce->condition()) {
      facts.Assume(reduce->condition());
    }
  } else if (const auto* function = node.TryAs<Function>()) {
    facts.LearnParameters(*function);
  }
}

class FactMutator : public Mutator<FactMutator> {
 public:
  FactMutator(Facts& facts, absl::FunctionRef<Node(Node)> leave)
      : facts_(facts), leave_(leave) {}

  static Type Visit(Type type) { return type; }

  Node Visit(Node node) {
    if (node.children().empty()) return node;
    const KindInfo& info = node.info();
    if (info.only_uses && info.exports && !node.Is<BasicBlock>()) {
      node = MutateChildren(std::move(node));
    } else {
      // A block's asserts do not hold in the blocks that follow it in the text.
      const Facts::Scope inside(facts_);
      MutateSlots(node);
    }
    node = leave_(std::move(node));
    if (const auto* let = node.TryAs<Let>()) {
      facts_.LearnValue(let->var(), let->value());
    } else if (const auto* check = node.TryAs<Assert>()) {
      facts_.Assume(check->condition());
    }
    return node;
  }

 private:
  void MutateSlots(Node& node) {
    const auto slots = node.info().slots;
    for (size_t slot = 0; slot < slots.size(); ++slot) {
      std::optional<Facts::Scope> region;
      if (slots[slot].role == Role::kRegion) {
        region.emplace(facts_);
        LearnForRegion(facts_, node, slot);
      }
      MutateSlot(node, slot);
    }
  }

  Facts& facts_;
  absl::FunctionRef<Node(Node)> leave_;
};

}  // namespace

Node RewriteWithFacts(Node root, Facts& facts,
                      absl::FunctionRef<Node(Node)> leave) {
  const Facts::Scope scope(facts);
  FactMutator(facts, leave).Apply(root);
  return root;
}

}  // namespace weft
