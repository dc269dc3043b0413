// A table of facts about variables that follows the IR's scopes.

#ifndef WEFT_IR_FUNCTORS_SCOPED_MAP_H_
#define WEFT_IR_FUNCTORS_SCOPED_MAP_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/nodes/categories.h"

namespace weft {

template <class Value>
class ScopedMap {
 public:
  // Hides any earlier value of `var` until this binding is undone.
  void Bind(const Var& var, Value value) {
    size_t hidden = kNone;
    if (size_ >= kScanned) {
      hidden = std::exchange(
          latest_.try_emplace(var.address(), kNone).first->second, size_);
    }
    bindings_.push_back({var, std::move(value), hidden});
    ++size_;
  }

  // Null if `var` is not bound. `Bind` invalidates the pointer.
  const Value* Find(const Node& var) const {
    if (size_ > kScanned) {
      const auto found = latest_.find(var.address());
      if (found != latest_.end()) return &bindings_[found->second].value;
    }
    for (size_t i = std::min(size_, kScanned); i-- > 0;) {
      if (bindings_[i].var == var) return &bindings_[i].value;
    }
    return nullptr;
  }

  bool empty() const { return size_ == 0; }
  // `Restore` undoes the bindings made since `Mark` gave `mark`.
  size_t Mark() const { return size_; }
  // The variable that was bound next after `mark`.
  const Var& BoundAt(size_t mark) const { return bindings_[mark].var; }
  void Restore(size_t mark) {
    for (; size_ > mark; --size_) {
      const Binding& last = bindings_.back();
      if (last.hidden != kNone) {
        latest_[last.var.address()] = last.hidden;
      } else if (size_ > kScanned) {
        latest_.erase(last.var.address());
      }
      bindings_.pop_back();
    }
  }

 private:
  // Most maps are tiny, so this many first bindings are not hashed.
  static constexpr size_t kScanned = 8;
  static constexpr size_t kNone = SIZE_MAX;

  struct Binding {
    Var var;  // Keeps the key's address from being reused.
    Value value;
    size_t hidden;
  };

  std::vector<Binding> bindings_;
  size_t size_ = 0;
  absl::flat_hash_map<const void*, size_t> latest_;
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

#endif  // WEFT_IR_FUNCTORS_SCOPED_MAP_H_
