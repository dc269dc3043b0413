#include "ir/nodes/node.h"

#include <algorithm>
#include <limits>
#include <memory>

#include "ir/nodes/node_pool.h"
#include "ir/nodes/stmts.h"
#include "ir/type_lattice.h"

namespace weft {
namespace {

using internal::NodeData;
using internal::NodeEditor;

static_assert(sizeof(NodeData) == 24);

size_t NodeBytes(size_t child_count, size_t payload_bytes) {
  return sizeof(NodeData) + (child_count * sizeof(Node)) + payload_bytes;
}

void MakeUnique(Node& node) {
  if (node.unique()) return;
  WEFT_CHECK(node.kind() != Kind::kVar, "a shared variable cannot be edited");
  node = NodeEditor::Copy(node);
}

}  // namespace

void Node::Allocate(Kind kind, uint16_t tag, Node type, size_t child_count,
                    size_t payload_bytes) {
  WEFT_CHECK(child_count <= std::numeric_limits<uint32_t>::max());
  data_ =
      new (internal::AllocateNodeMemory(NodeBytes(child_count, payload_bytes)))
          NodeData{.owners = 1,
                   .kind = kind,
                   .edited = true,
                   .tag = tag,
                   .child_count = static_cast<uint32_t>(child_count),
                   .span = Span(),
                   .type = std::move(type)};
}

void Node::Destroy(NodeData* data) {
  // Dead nodes wait in a list that is threaded through their type fields, so
  // that destruction needs neither recursion nor memory.
  NodeData* waiting = nullptr;
  const auto drop = [](Node& reference) -> NodeData* {
    NodeData* const target = std::exchange(reference.data_, nullptr);
    return target != nullptr && target->DropOwner() ? target : nullptr;
  };
  const auto enqueue = [&](NodeData* dead) {
    while (dead != nullptr) {
      NodeData* const dead_type = drop(dead->type);
      dead->type.data_ = std::exchange(waiting, dead);
      dead = dead_type;
    }
  };
  enqueue(data);
  while (waiting != nullptr) {
    NodeData* const dead = std::exchange(waiting, waiting->type.data_);
    Node* const children = dead->children();
    for (uint32_t i = 0; i < dead->child_count; ++i) enqueue(drop(children[i]));
    const PayloadInfo& payload = InfoOf(dead->kind).payload;
    if (payload.destroy != nullptr) {
      payload.destroy(children + dead->child_count);
    }
    internal::FreeNodeMemory(dead, NodeBytes(dead->child_count, payload.size));
  }
}

void Node::set_child(size_t index, Node child) {
  WEFT_CHECK(index < children().size());
  if (children()[index] == child) return;
  MakeUnique(*this);
  data_->children()[index] = std::move(child);
  NodeEditor::FinishEdit(*this);
}

Node Node::take_child(size_t index) {
  WEFT_CHECK(index < children().size());
  if (!unique()) return children()[index];
  data_->edited.store(true, std::memory_order_relaxed);
  return std::move(data_->children()[index]);
}

void Node::set_span(Span span) {
  if (this->span() == span) return;
  MakeUnique(*this);
  data_->span = span;
  data_->edited.store(true, std::memory_order_relaxed);
}

void Node::set_tag(uint16_t tag) {
  if (this->tag() == tag) return;
  MakeUnique(*this);
  data_->tag = tag;
  NodeEditor::FinishEdit(*this);
}

Node Node::WithChildren(List<Node> children) const {
  const size_t slots = info().slots.size();
  WEFT_CHECK(info().variadic_slot < slots ? children.size() + 1 >= slots
                                          : children.size() == slots);
  Node node = NodeEditor::CopyHeader(*this, children.size());
  std::ranges::copy(children, node.data_->children());
  NodeEditor::FinishEdit(node);
  return node;
}

Node NodeEditor::CopyHeader(const Node& node, size_t child_count) {
  const PayloadInfo& payload = node.info().payload;
  Node copy;
  copy.Allocate(node.kind(), node.tag(), node.type_node(), child_count,
                payload.size);
  copy.data_->span = node.span();
  Node* const children = copy.data_->children();
  std::uninitialized_value_construct_n(children, child_count);
  if (payload.size > 0) {
    payload.copy(node.raw_payload(), children + child_count);
  }
  return copy;
}

Node NodeEditor::Copy(const Node& node) {
  Node copy = CopyHeader(node, node.children().size());
  std::ranges::copy(node.children(), copy.data_->children());
  return copy;
}

void NodeEditor::FinishEdit(Node& node) {
  node.data_->edited.store(true, std::memory_order_relaxed);
  const KindInfo& info = node.info();
  if (info.derive_type != nullptr) {
    // With a child taken out, the type waits for the edit that fills the hole.
    const List<Node> children = node.children();
    for (size_t i = 0; i < children.size(); ++i) {
      if (!children[i] && node.slot_of(i).arity != Arity::kMaybe) return;
    }
    node.data_->type = info.derive_type(node);
  } else if (node.kind() == Kind::kSeq) {
    const List<Stmt> stmts = node.As<Seq>().stmts();
    if (stmts.size() == 1 ||
        std::ranges::any_of(stmts, [](const Stmt& s) { return s.Is<Seq>(); })) {
      node = Sequence(stmts);
    }
  } else if (node.kind() == Kind::kTensorType) {
    // Only a variable can hold the dimensions. Any other shape has to list
    // them.
    const Node& shape = node.children()[TensorType::shape_slot];
    if (shape && !shape.Is<Var>()) {
      node = WithSpan(
          WithDimsOf(node.As<TensorType>(), shape.type_node().As<ShapeType>()),
          node.span());
    }
  }
}

}  // namespace weft
