#include "ir/mutator.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "ir/stack.h"

namespace weft {
namespace {

using internal::NodeData;
using internal::NodeEditor;

size_t IndexOf(const Node& node) { return static_cast<size_t>(node.kind()); }

Role RoleOf(const Node& node, const KindInfo& info, size_t child) {
  return info.only_uses ? Role::kUse : node.slot_of(child).role;
}

// The commonest kind has no scope and no definition, and takes a shorter path.
bool IsWholeBinary(const Node& node) {
  return node.kind() == Kind::kBinary && node.children()[0] &&
         node.children()[1];
}

// Takes a hook's result in place of a node that was at `span`.
void Adopt(Node& result, Span span) {
  WEFT_CHECK(result, "a hook returned null");
  if (!result.span().known() && result.unique()) {
    NodeEditor::Data(result).span = span;
  }
}

void CheckFits(const Node& parent, size_t index, const Node& child) {
  const Slot& slot = parent.slot_of(index);
  // `FinishEdit` turns `f32[..[2, 3]]` into `f32[2, 3]`.
  const auto is_tensors_shape = [&] {
    return parent.Is<TensorType>() && index == TensorType::shape_slot &&
           child.type_node().Is<ShapeType>();
  };
  WEFT_CHECK(slot.accepts(child) || is_tensors_shape(),
             "a hook's result does not fit ", parent.info().name,
             "::", slot.name);
}

}  // namespace

// Empties the memo if anything in it may depend on what `var` stands for.
void MutatorBase::OutdateMemo(const Var& var) {
  if (memo_.empty()) return;
  std::vector<const Node*> pending;
  for (const Node& key : unscanned_) pending.push_back(&key);
  while (!pending.empty()) {
    const Node& node = *pending.back();
    pending.pop_back();
    if (!node || (node.children().empty() && !node.Is<Var>())) continue;
    if ((node.Is<Var>() || !node.unique()) && !mentioned_.insert(node).second) {
      continue;
    }
    if (node.Is<Var>() || node.info().typing == Typing::kInferred) {
      pending.push_back(&node.type_node());
    }
    for (const Node& child : node.children()) pending.push_back(&child);
  }
  unscanned_.clear();
  if (mentioned_.contains(var)) memo_.clear();
}

void MutatorBase::Remap(const Var& var, Expr replacement) {
  OutdateMemo(var);
  remap_.Bind(var, std::move(replacement));
}

void MutatorBase::UndoRemaps(size_t mark) {
  for (size_t i = mark; i < remap_.Mark(); ++i) OutdateMemo(remap_.BoundAt(i));
  remap_.Restore(mark);
}

inline void MutatorBase::CloseScope(size_t mark) {
  if (remap_.Mark() != mark) [[unlikely]] {
    UndoRemaps(mark);
  }
}

[[gnu::always_inline]] inline bool MutatorBase::HasHook(Kind kind) const {
  const auto index = static_cast<size_t>(kind);
  return hooks_->visit[index] != nullptr || hooks_->leave[index] != nullptr ||
         hooks_->span != nullptr;
}

[[gnu::always_inline]] inline bool MutatorBase::MayRepeat(
    const Node& node) const {
  return hooks_->sharing == Sharing::kDag && !node.children().empty() &&
         (repeating_ || !node.unique());
}

[[gnu::always_inline]] inline bool MutatorBase::TakesRegionHook(
    const Node& parent, Role role) const {
  return hooks_->region != nullptr &&
         (role == Role::kRegion || parent.kind() == Kind::kBlock);
}

// Whether `node` is a leaf that nothing applies to, as half of all nodes are.
[[gnu::always_inline]] inline bool MutatorBase::IsInert(
    const Node& node) const {
  return node.children().empty() && !HasHook(node.kind()) &&
         (remap_.empty() || node.kind() != Kind::kVar);
}

[[gnu::always_inline]] inline bool MutatorBase::CallHook(Hook hook,
                                                         Node& node) {
  const void* const address = node.address();
  const Span span = node.span();
  const Kind kind = node.kind();
  const size_t mark = remap_.Mark();
  // Only a solely owned node can be edited in place, or be freed and have its
  // address reused. Either sets the flag.
  const bool is_unique = node.unique();
  std::atomic<bool>& flag = NodeEditor::Data(node).edited;
  const bool was_edited = is_unique && flag.load(std::memory_order_relaxed);
  if (is_unique) flag.store(false, std::memory_order_relaxed);

  hook(*this, node);

  if (remap_.Mark() != mark && !InfoOf(kind).exports) CloseScope(mark);
  if (node.address() == address) {
    if (!is_unique) return false;
    if (!flag.load(std::memory_order_relaxed)) {
      // A hook further out may be waiting to read this flag too.
      flag.store(was_edited, std::memory_order_relaxed);
      return false;
    }
  }
  Adopt(node, span);
  return true;
}

bool MutatorBase::RunHook(Hook hook, Node& node) {
  return CallHook(hook, node);
}

bool MutatorBase::Respan(Node& node) {
  if (!node.span().known() || node.Is<Var>()) return false;
  const Span span = hooks_->span(*this, node.span());
  if (span == node.span()) return false;
  node.set_span(span);
  return true;
}

// Every recursion passes through this function or the next, at the latest when
// the stack is low.
bool MutatorBase::EditUnique(Node& node) {
  if (StackIsLow()) return WithStack([&] { return EditUnique(node); });
  const Hook visit = hooks_->visit[IndexOf(node)];
  bool changed =
      visit != nullptr ? RunHook(visit, node) : EditChildrenInPlace(node);
  if (hooks_->span != nullptr) changed |= Respan(node);
  if (const Hook leave = hooks_->leave[IndexOf(node)]) {
    changed |= CallHook(leave, node);
  }
  return changed;
}

Node MutatorBase::BorrowUncached(const Node& node) {
  if (StackIsLow()) return WithStack([&] { return BorrowUncached(node); });
  Node result;
  if (node.kind() == Kind::kVar) {
    if (const Expr* replacement = remap_.Find(node)) {
      if (!replacement->Is<Var>()) return *replacement;
      if (*replacement != node) result = *replacement;
    }
  }
  if (const Hook visit = hooks_->visit[IndexOf(node)]) {
    if (!result) result = node;
    RunHook(visit, result);
  } else if (!node.children().empty()) {
    result = BorrowChildren(node);
  }
  if (hooks_->span != nullptr) {
    if (!result) result = node;
    Respan(result);
  }
  if (const Hook leave = hooks_->leave[IndexOf(result ? result : node)]) {
    if (result) {
      RunHook(leave, result);
    } else {
      // With a second owner, the hook cannot edit in place.
      const size_t mark = remap_.Mark();
      result = node;
      leave(*this, result);
      if (remap_.Mark() != mark && !node.info().exports) CloseScope(mark);
      if (result != node) Adopt(result, node.span());
    }
  }
  if (result == node) result = Node();
  return result;
}

Node MutatorBase::BorrowRepeated(const Node& node, bool exports) {
  if (const auto known = memo_.find(node); !exports && known != memo_.end()) {
    return known->second;
  }
  const bool outer = std::exchange(repeating_, exports);
  const size_t redone = redone_;
  const size_t mark = remap_.Mark();
  Node result = BorrowUncached(node);
  // Left open, a region's own definitions would outdate it on closing.
  if (!exports) CloseScope(mark);
  repeating_ = outer;
  if (!exports && redone == redone_) {
    memo_.emplace(node, result);
    unscanned_.push_back(node);
  }
  return result;
}

Node MutatorBase::Borrow(const Node& node, bool is_region) {
  // Each call and each variable of a graph has a type, in which few passes have
  // any business.
  if (node.kind() == Kind::kTensorType && !HasHook(Kind::kTensorType) &&
      std::ranges::all_of(node.children(), [&](const Node& child) {
        return !child || IsInert(child);
      })) {
    return {};
  }
  return MayRepeat(node)
             ? BorrowRepeated(node, !is_region && node.info().exports)
             : BorrowUncached(node);
}

[[gnu::noinline]] Node MutatorBase::BorrowThroughRegionHook(const Node& node) {
  Node result = node;
  return RunHook(hooks_->region, result) ? std::move(result) : Node();
}

bool MutatorBase::Edit(Node& node) {
  if (node.unique()) return EditUnique(node);
  Node result = Borrow(node);
  if (!result) return false;
  node = std::move(result);
  return true;
}

bool MutatorBase::EditChildren(Node& node) {
  if (node.unique()) return EditChildrenInPlace(node);
  Node result = BorrowChildren(node);
  if (!result) return false;
  node = std::move(result);
  return true;
}

inline Node MutatorBase::BorrowInferredType(const Node& node) {
  if (node.info().typing != Typing::kInferred) return {};
  return Borrow(node.type_node());
}

[[gnu::always_inline]] inline bool MutatorBase::EditChildrenInPlace(
    Node& node) {
  internal::PrefetchPast(node);
  NodeData& data = NodeEditor::Data(node);
  bool changed = false;
  if (IsWholeBinary(node)) {
#pragma unroll
    for (size_t i = 0; i < 2; ++i) {
      Node& operand = data.children()[i];
      if (IsInert(operand) ||
          !(operand.unique() ? EditUnique(operand) : Edit(operand))) {
        continue;
      }
      CheckFits(node, i, operand);
      changed = true;
    }
    if (changed) NodeEditor::FinishEdit(node);
    return changed;
  }
  const KindInfo& info = node.info();
  const size_t outer = remap_.Mark();
  for (size_t i = 0; i < data.child_count; ++i) {
    Node& child = data.children()[i];
    if (!child) continue;
    const Role role = RoleOf(node, info, i);
    if (role != Role::kDefinition && IsInert(child)) continue;
    const size_t inner = remap_.Mark();
    Node replacement;
    bool edited = false;
    if (role == Role::kDefinition) {
      replacement = BorrowDefinition(child.As<Var>());
    } else if (TakesRegionHook(node, role)) {
      edited = RunHook(hooks_->region, child);
    } else if (child.unique()) {
      edited = EditUnique(child);
    } else {
      replacement = Borrow(child, role == Role::kRegion);
    }
    if (replacement) {
      child = std::move(replacement);
      edited = true;
    }
    if (edited) CheckFits(node, i, child);
    changed |= edited;
    if (role == Role::kRegion) CloseScope(inner);
  }
  if (!info.exports) CloseScope(outer);
  if (Node type = BorrowInferredType(node)) {
    data.type = std::move(type);
    changed = true;
  }
  if (changed) NodeEditor::FinishEdit(node);
  return changed;
}

// Arithmetic on variables needs no dispatch unless the pass has a hook for it.
[[gnu::always_inline]] inline Node MutatorBase::BorrowOperand(
    const Node& node) {
  if (HasHook(node.kind())) return Borrow(node);
  if (node.kind() == Kind::kVar) {
    const Expr* const replacement = remap_.Find(node);
    return replacement != nullptr && *replacement != node ? Node(*replacement)
                                                          : Node();
  }
  if (node.children().empty()) return {};
  return IsWholeBinary(node) && !MayRepeat(node) ? BorrowUnhookedBinary(node)
                                                 : Borrow(node);
}

[[gnu::always_inline]] inline Node MutatorBase::BorrowOperands(
    const Node& binary) {
  internal::PrefetchPast(binary);
  const List<Node> children = binary.children();
  Node lhs = BorrowOperand(children[0]);
  Node rhs = BorrowOperand(children[1]);
  if (!lhs && !rhs) return {};
  if (!lhs) lhs = children[0];
  if (!rhs) rhs = children[1];
  Binary copy(static_cast<BinaryOp>(binary.tag()), std::move(lhs).As<Expr>(),
              std::move(rhs).As<Expr>());
  NodeEditor::Data(copy).span = binary.span();
  return copy;
}

Node MutatorBase::BorrowUnhookedBinary(const Node& binary) {
  return StackIsLow() ? BorrowUncached(binary) : BorrowOperands(binary);
}

[[gnu::always_inline]] inline Node MutatorBase::BorrowChildren(
    const Node& node) {
  if (IsWholeBinary(node)) return BorrowOperands(node);
  internal::PrefetchPast(node);
  const List<Node> children = node.children();
  const KindInfo& info = node.info();
  const size_t outer = remap_.Mark();
  // Made at the first change. Children that stay are filled in at the end.
  Node copy;
  for (size_t i = 0; i < children.size(); ++i) {
    if (!children[i]) continue;
    const Role role = RoleOf(node, info, i);
    if (role != Role::kDefinition && IsInert(children[i])) continue;
    const size_t inner = remap_.Mark();
    Node child = role == Role::kDefinition
                     ? BorrowDefinition(children[i].As<Var>())
                 : TakesRegionHook(node, role)
                     ? BorrowThroughRegionHook(children[i])
                     : Borrow(children[i], role == Role::kRegion);
    if (role == Role::kRegion) CloseScope(inner);
    if (!child) continue;
    CheckFits(node, i, child);
    if (!copy) copy = NodeEditor::CopyHeader(node, children.size());
    NodeEditor::Data(copy).children()[i] = std::move(child);
  }
  if (!info.exports) CloseScope(outer);
  if (Node type = BorrowInferredType(node)) {
    if (!copy) copy = NodeEditor::CopyHeader(node, children.size());
    NodeEditor::Data(copy).type = std::move(type);
  }
  if (!copy) return copy;
  Node* const copied = NodeEditor::Data(copy).children();
  for (size_t i = 0; i < children.size(); ++i) {
    if (!copied[i]) copied[i] = children[i];
  }
  NodeEditor::FinishEdit(copy);
  return copy;
}

Node MutatorBase::BorrowDefinition(const Var& var) {
  Var result;
  if (Node type = Borrow(var.type())) {
    result = var.WithType(std::move(type).As<Type>());
  }
  if (hooks_->definition != nullptr) {
    result = hooks_->definition(*this, result ? result : var);
  }
  if (result && result != var) {
    Remap(var, result);
    return result;
  }
  // This definition hides any replacement from further out.
  if (remap_.Find(var) != nullptr) Remap(var, var);
  return {};
}

Var MutatorBase::MutateDefinition(const Var& var) {
  Node result = BorrowDefinition(var);
  return result ? std::move(result).As<Var>() : var;
}

bool MutatorBase::MutateSlot(Node& node, size_t slot) {
  const KindInfo& info = node.info();
  const size_t extra = node.children().size() - info.slots.size();
  const size_t first = slot > info.variadic_slot ? slot + extra : slot;
  const size_t end = first + 1 + (slot == info.variadic_slot ? extra : 0);
  const Role role = info.slots[slot].role;
  bool changed = false;
  for (size_t i = first; i < end; ++i) {
    if (!node.children()[i]) continue;
    const size_t mark = remap_.Mark();
    Node replacement;
    if (role == Role::kDefinition) {
      replacement = BorrowDefinition(node.children()[i].As<Var>());
    } else if (node.unique()) {
      Node& child = NodeEditor::Data(node).children()[i];
      changed |= TakesRegionHook(node, role) ? RunHook(hooks_->region, child)
                                             : Edit(child);
    } else if (TakesRegionHook(node, role)) {
      replacement = BorrowThroughRegionHook(node.children()[i]);
    } else {
      replacement = Borrow(node.children()[i], role == Role::kRegion);
    }
    if (replacement) {
      if (!node.unique()) node = NodeEditor::Copy(node);
      NodeEditor::Data(node).children()[i] = std::move(replacement);
      changed = true;
    }
    CheckFits(node, i, node.children()[i]);
    if (role == Role::kRegion) CloseScope(mark);
  }
  if (changed) NodeEditor::FinishEdit(node);
  return changed;
}

}  // namespace weft
