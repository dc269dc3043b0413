// A table of facts about variables that follows the IR's scopes.

#ifndef WEFT_IR_SCOPED_MAP_H_
#define WEFT_IR_SCOPED_MAP_H_

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/categories.h"

namespace weft {

template <class Value>
class ScopedMap {
 public:
  // Hides any earlier value of `var` until this binding is undone.
  void Bind(const Var& var, Value value) {
    std::optional<Value>& entry = entries_[var.address()];
    undo_.push_back({var, std::exchange(entry, std::move(value))});
  }

  // Null if `var` is not bound. `Bind` invalidates the pointer.
  const Value* Find(const Node& var) const {
    if (undo_.empty()) return nullptr;
    const auto entry = entries_.find(var.address());
    if (entry == entries_.end()) return nullptr;
    const std::optional<Value>& value = entry->second;
    return value ? &*value : nullptr;
  }

  bool empty() const { return undo_.empty(); }
  // `Restore` undoes the bindings made since `Mark` gave `mark`.
  size_t Mark() const { return undo_.size(); }
  void Restore(size_t mark) {
    while (undo_.size() > mark) {
      Undo& undo = undo_.back();
      if (undo.hidden) {
        entries_[undo.var.address()] = std::move(undo.hidden);
      } else {
        entries_.erase(undo.var.address());
      }
      undo_.pop_back();
    }
  }

 private:
  struct Undo {
    Var var;  // Keeps the key's address from being reused.
    std::optional<Value> hidden;
  };

  absl::flat_hash_map<const void*, std::optional<Value>> entries_;
  std::vector<Undo> undo_;
};

// Calls `visit(index, role)` for each child of `node` that is present, until it
// returns false, and closes `scopes` wherever the node's kind says that a scope
// ends. `scopes` has the `Mark` and `Restore` of a ScopedMap.
template <class Scopes, class F>
bool ForEachChildInScope(const Node& node, Scopes& scopes, F visit) {
  const KindInfo& info = node.info();
  const List<Node> children = node.children();
  const size_t outer = scopes.Mark();
  bool go_on = true;
  for (size_t i = 0; go_on && i < children.size(); ++i) {
    if (!children[i]) continue;
    const Role role =
        info.only_uses ? Role::kUse : info.SlotOf(i, children.size()).role;
    const size_t inner = scopes.Mark();
    go_on = visit(i, role);
    if (role == Role::kRegion) scopes.Restore(inner);
  }
  if (!info.exports) scopes.Restore(outer);
  return go_on;
}

}  // namespace weft

#endif  // WEFT_IR_SCOPED_MAP_H_
