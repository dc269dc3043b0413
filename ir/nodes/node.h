// The one node layout of all three levels, and the handle that owns a node.

#ifndef WEFT_IR_NODES_NODE_H_
#define WEFT_IR_NODES_NODE_H_

#include <sys/single_threaded.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>
#include <utility>

#include "absl/types/span.h"
#include "ir/nodes/kind.h"
#include "ir/span.h"
#include "runtime/check.h"

namespace weft {

// A borrowed run of elements. A braced list or a vector converts to it.
template <class T>
using List = absl::Span<const T>;

namespace internal {
struct NodeData;
class NodeEditor;
}  // namespace internal

// A counted reference to a node, or null. Nodes behave as values: an edit
// happens in place if this handle is the only owner, and on a copy otherwise.
// The typed handles (`Expr`, `For`, ...) add no data, so a child is borrowed as
// `const For&` at no cost. `==` is identity; see ir/structural.h for equality.
class Node {
 public:
  constexpr Node() = default;
  Node(const Node& other) : data_(other.data_) { Retain(); }
  Node(Node&& other) noexcept : data_(std::exchange(other.data_, nullptr)) {}
  // By value, so that assigning a node's own child to it is safe.
  Node& operator=(Node other) noexcept {
    std::swap(data_, other.data_);
    return *this;
  }
  ~Node() { Release(); }

  explicit operator bool() const { return data_ != nullptr; }
  static bool Matches(const Node& /*node*/) { return true; }

  Kind kind() const;
  const KindInfo& info() const { return InfoOf(kind()); }
  // A small value that refines the kind, such as a binary node's operator.
  uint16_t tag() const;
  Span span() const;
  // In slot order. An absent optional child is null.
  List<Node> children() const;
  const Slot& slot_of(size_t child) const {
    return info().SlotOf(child, children().size());
  }
  // The type of an expression, or null.
  const Node& type_node() const;
  const void* raw_payload() const { return children().end(); }

  // Whether this handle is the node's only owner.
  bool unique() const;
  // Identifies the node while it lives. Freed addresses are reused, so a table
  // that outlives a walk must be keyed by handles.
  const void* address() const { return data_; }

  // These three are false or null for a null handle.
  template <class T>
  bool Is() const {
    return data_ != nullptr && T::Matches(*this);
  }
  template <class T>
  const T* TryAs() const {
    return Is<T>() ? static_cast<const T*>(this) : nullptr;
  }
  // The node must be a T.
  template <class T>
  const T& As() const& {
    WEFT_CHECK(Is<T>());
    return static_cast<const T&>(*this);
  }
  template <class T>
  T As() && {
    WEFT_CHECK(Is<T>());
    return static_cast<T&&>(*this);
  }

  // The editing primitives. None of them may be used on a variable that has
  // other owners, since a copy would be another variable.
  void set_child(size_t index, Node child);
  // Moves the child out if this is the only owner, which leaves a hole for
  // `set_child` to fill. Otherwise shares it.
  Node take_child(size_t index);
  void set_span(Span span);
  void set_tag(uint16_t tag);
  // A node like this one with other children, of any number that fits its kind.
  Node WithChildren(List<Node> children) const;

  friend bool operator==(const Node& a, const Node& b) {
    return a.data_ == b.data_;
  }
  template <class H>
  friend H AbslHashValue(H state, const Node& node) {
    return H::combine(std::move(state), node.data_);
  }

 protected:
  // Makes this null handle own a new node. Each part is a handle or a list of
  // handles, in slot order.
  template <class... Parts>
  void Init(Kind kind, uint16_t tag, Node type, Parts&&... parts);
  template <class Payload>
  void InitLeaf(Kind kind, uint16_t tag, Node type, Payload payload);
  void InitType(Node type);

  template <class Payload>
  const Payload& payload() const {
    return *std::launder(static_cast<const Payload*>(raw_payload()));
  }

 private:
  friend class internal::NodeEditor;

  void Allocate(Kind kind, uint16_t tag, Node type, size_t child_count,
                size_t payload_bytes);
  void Retain() const;
  void Release();
  static void Destroy(internal::NodeData* data);

  internal::NodeData* data_ = nullptr;
};

// `node`, placed at `span`.
template <class T>
T WithSpan(T node, Span span) {
  node.set_span(span);
  return node;
}

namespace internal {

// The header of a node. Its children follow it, and then its payload.
struct NodeData {
  // Zero marks a node that lives for ever, and is not counted.
  std::atomic<uint32_t> owners = 0;
  Kind kind = Kind::kScalarType;
  // Set at birth and by each edit in place. A mutator clears it before a hook,
  // and so sees changes that leave the address as it was.
  std::atomic<bool> edited = false;
  uint16_t tag = 0;
  uint32_t child_count = 0;
  Span span;
  Node type;

  Node* children() { return reinterpret_cast<Node*>(this + 1); }

  // As in std::shared_ptr, a process that has started no thread is spared the
  // locked instructions.
  void AddOwner() {
    const uint32_t count = owners.load(std::memory_order_relaxed);
    if (count == 0) return;
    if (__libc_single_threaded != 0) {
      owners.store(count + 1, std::memory_order_relaxed);
    } else {
      owners.fetch_add(1, std::memory_order_relaxed);
    }
  }
  // Whether that was the last one. A sole owner has nobody to race with.
  bool DropOwner() {
    const uint32_t count = owners.load(std::memory_order_acquire);
    if (count <= 1) return count == 1;
    if (__libc_single_threaded == 0) {
      return owners.fetch_sub(1, std::memory_order_acq_rel) == 1;
    }
    owners.store(count - 1, std::memory_order_relaxed);
    return false;
  }
};

// Raw access for the mutator, which proves sole ownership itself.
class NodeEditor {
 public:
  static NodeData& Data(const Node& node) { return *node.data_; }
  static Node Immortal(NodeData& data) {
    Node node;
    node.data_ = &data;
    return node;
  }
  // A new node with the same children.
  static Node Copy(const Node& node);
  // A new node whose `child_count` children are null.
  static Node CopyHeader(const Node& node, size_t child_count);
  // Restores what depends on the children of a solely owned node.
  static void FinishEdit(Node& node);
};

template <class Part>
size_t PartSize(const Part& part) {
  if constexpr (std::is_base_of_v<Node, Part>) {
    return 1;
  } else {
    return part.size();
  }
}

template <class Part>
void PlacePart(Node*& out, Part&& part) {
  if constexpr (std::is_base_of_v<Node, std::remove_cvref_t<Part>>) {
    new (out++) Node(std::forward<Part>(part));
  } else {
    for (const Node& element : part) new (out++) Node(element);
  }
}

}  // namespace internal

inline Kind Node::kind() const { return data_->kind; }
inline uint16_t Node::tag() const { return data_->tag; }
inline Span Node::span() const { return data_->span; }
inline const Node& Node::type_node() const { return data_->type; }
inline List<Node> Node::children() const {
  return {data_->children(), data_->child_count};
}
inline bool Node::unique() const {
  return data_->owners.load(std::memory_order_acquire) == 1;
}

inline void Node::Retain() const {
  if (data_ != nullptr) data_->AddOwner();
}

inline void Node::Release() {
  if (data_ != nullptr && data_->DropOwner()) Destroy(data_);
}

template <class... Parts>
void Node::Init(Kind kind, uint16_t tag, Node type, Parts&&... parts) {
  Allocate(kind, tag, std::move(type), (internal::PartSize(parts) + ... + 0),
           0);
  [[maybe_unused]] Node* out = data_->children();
  (internal::PlacePart(out, std::forward<Parts>(parts)), ...);
}

template <class Payload>
void Node::InitLeaf(Kind kind, uint16_t tag, Node type, Payload payload) {
  Allocate(kind, tag, std::move(type), 0, InfoOf(kind).payload.size);
  new (data_->children()) Payload(std::move(payload));
}

inline void Node::InitType(Node type) { data_->type = std::move(type); }

}  // namespace weft

#endif  // WEFT_IR_NODES_NODE_H_
