#include "transforms/rewrite/rewrite_with_facts.h"

#include <optional>
#include <utility>

#include "analysis/learn.h"
#include "ir/mutator.h"

namespace weft {
namespace {

class FactMutator : public Mutator<FactMutator> {
 public:
  FactMutator(Facts& facts, absl::FunctionRef<Node(Node)> leave)
      : facts_(facts), leave_(leave) {}

  static Type Visit(Type type) { return type; }

  Node Visit(Node node) {
    if (node.children().empty()) return node;
    if (HasScopedFacts(node)) {
      MutateSlotsWithFacts(*this, node, facts_);
    } else {
      EditChildren(node);
    }
    node = leave_(std::move(node));
    LearnFromStatement(facts_, node);
    return node;
  }

 private:
  Facts& facts_;
  absl::FunctionRef<Node(Node)> leave_;
};

}  // namespace

void MutateSlotsWithFacts(MutatorBase& mutator, Node& node, Facts& facts) {
  const Facts::Scope inside(facts);
  for (size_t slot = 0; slot < node.info().slots.size(); ++slot) {
    std::optional<Facts::Scope> own;
    if (HasOwnFacts(node, slot)) {
      own.emplace(facts);
      LearnForSlot(facts, node, slot);
    }
    mutator.MutateSlot(node, slot);
  }
}

Node RewriteWithFacts(Node root, Facts& facts,
                      absl::FunctionRef<Node(Node)> leave) {
  const Facts::Scope scope(facts);
  FactMutator(facts, leave).Apply(root);
  return root;
}

}  // namespace weft
