#include "ir/visitor.h"

#include "ir/stack.h"

namespace weft {

[[gnu::always_inline]] inline void VisitorBase::Enter(const Node& node) {
  const bool has_children = !node.children().empty();
  if (hooks_->sharing == Sharing::kDag && has_children && !node.unique() &&
      !seen_.insert(node).second) {
    return;
  }
  if (hooks_->span != nullptr && node.span().known()) {
    hooks_->span(*this, node.span());
  }
  Hook hook = hooks_->visit[static_cast<size_t>(node.kind())];
  if (node.kind() == Kind::kLet) {
    const Kind value = node.children()[Let::value_slot].kind();
    const Hook by_value = hooks_->binding[static_cast<size_t>(value)];
    if (by_value != nullptr) hook = by_value;
  }
  if (hook != nullptr) {
    WithStack([&] { hook(*this, node); });
  } else if (has_children) {
    WithStack([&] { TraverseChildren(node); });
  }
}

void VisitorBase::Traverse(const Node& node) {
  if (node) Enter(node);
}

void VisitorBase::TraverseChildren(const Node& node) {
  const List<Node> children = node.children();
  internal::PrefetchPast(node);
  const bool may_define = !node.info().only_uses;
  for (size_t i = 0; i < children.size(); ++i) {
    if (!children[i]) continue;
    if (may_define && node.slot_of(i).role == Role::kDefinition) {
      TraverseDefinition(children[i].As<Var>());
    } else {
      Enter(children[i]);
    }
  }
}

void VisitorBase::TraverseDefinition(const Var& var) {
  Traverse(var.type());
  if (hooks_->span != nullptr && var.span().known()) {
    hooks_->span(*this, var.span());
  }
  if (hooks_->definition != nullptr) hooks_->definition(*this, var);
}

}  // namespace weft
