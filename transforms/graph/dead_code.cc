#include "transforms/graph/dead_code.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "ir/rewrite.h"
#include "ir/stack.h"
#include "ir/walk.h"

namespace weft {
namespace {

// Uses follow definitions in slot order, so one backward pass finds all that
// live.
class Liveness {
 public:
  explicit Liveness(const Function& function)
      : in_kernel_(function.is_kernel()) {
    FindEffects(function);
    Mark(function);
  }

  bool IsLive(const Var& var) const { return live_.contains(var.address()); }

 private:
  void FindEffects(const Node& root) {
    WalkPostOrder<Sharing::kDag>(root, [&](const Node& node) {
      const auto* call = node.TryAs<Call>();
      const auto* signature = call != nullptr
                                  ? call->callee().type().TryAs<FunctionType>()
                                  : nullptr;
      bool has_effect = signature != nullptr &&
                        (in_kernel_ || signature->purity() == Purity::kImpure);
      if (node.Is<Function>()) return;
      for (const Node& child : node.children()) {
        has_effect |= effectful_.contains(child.address());
      }
      if (has_effect) effectful_.insert(node.address());
    });
  }

  // `repeats`: the parent is entered for each path to it.
  void Mark(const Node& node, bool repeats = false) {
    if (const auto* let = node.TryAs<Let>()) {
      if (effectful_.contains(node.address())) {
        live_.insert(let->var().address());
      }
      if (!IsLive(let->var())) return;
    }
    repeats |= !node.unique();
    const bool is_seen_once =
        node.Is<Var>() || (repeats && !node.info().exports);
    if (is_seen_once && !live_.insert(node.address()).second) return;
    for (size_t i = node.children().size(); i-- > 0;) {
      const Node& child = node.children()[i];
      if (!child) continue;
      const bool defines = node.slot_of(i).role == Role::kDefinition;
      WithStack([&] {
        Mark(defines ? child.type_node() : child, repeats && !is_seen_once);
      });
    }
  }

  bool in_kernel_;
  absl::flat_hash_set<const void*> effectful_;
  // Variables that are used, and shared nodes that were marked.
  absl::flat_hash_set<const void*> live_;
};

}  // namespace

bool RemoveDeadBindings(Function& function) {
  const Liveness liveness(function);
  return RewriteInPlace(function, Before{[&](const Let& let) {
                          return liveness.IsLive(let.var()) ? Stmt() : Nop();
                        }},
                        [](Dataflow block) -> Stmt {
                          return IsNop(block.body()) ? Nop() : std::move(block);
                        });
}

void KeepReachable(Module& module,
                   absl::FunctionRef<bool(const Module::Entry&)> is_root) {
  absl::flat_hash_set<std::string> reached;
  std::vector<const Function*> pending;
  const auto reach = [&](const std::string& name) {
    if (reached.insert(name).second) pending.push_back(module.Find(name));
  };
  for (const Module::Entry& entry : module.entries()) {
    if (is_root(entry)) reach(entry.name);
  }
  while (!pending.empty()) {
    const Function& function = *pending.back();
    pending.pop_back();
    Walk<Sharing::kDag>(function,
                        [&](const Global& global) { reach(global.name()); });
  }
  module.RemoveIf([&](const Module::Entry& entry) {
    return !reached.contains(entry.name);
  });
}

void RemoveDeadCode(Module& module) {
  for (size_t i = 0; i < module.size(); ++i) {
    RemoveDeadBindings(module.function(i));
  }
  KeepReachable(module, [](const Module::Entry& entry) {
    return !IsPrivate(entry.function);
  });
}

}  // namespace weft
