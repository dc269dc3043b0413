// The handles of the four categories of node, and the variable that all three
// levels share.

#ifndef WEFT_IR_NODES_CATEGORIES_H_
#define WEFT_IR_NODES_CATEGORIES_H_

#include <cstdint>
#include <string>
#include <utility>

#include "ir/nodes/declare_node.h"
#include "ir/nodes/node.h"
#include "runtime/dtype.h"

namespace weft {

inline constexpr int kMaxLanes = 256;

class Type : public Node {
 public:
  static constexpr Category kCategory = Category::kType;
  static bool Matches(const Node& n) { return n.info().category == kCategory; }

  // The element type of a scalar, a vector, or a tensor that has one.
  DType dtype() const { return static_cast<DType>(tag() & kDTypeMask); }
  // 1 for anything but a vector.
  int lanes() const {
    return kind() == Kind::kScalarType ? tag() >> kDTypeBits : 1;
  }
  // Whether this is a scalar of `dtype`, and no vector.
  bool IsScalar(DType dtype) const {
    return kind() == Kind::kScalarType && this->dtype() == dtype &&
           lanes() == 1;
  }

 protected:
  static constexpr int kDTypeBits = 4;
  static constexpr int kDTypeMask = (1 << kDTypeBits) - 1;
};

class Expr : public Node {
 public:
  static constexpr Category kCategory = Category::kExpr;
  static bool Matches(const Node& n) { return n.info().category == kCategory; }

  const Type& type() const { return static_cast<const Type&>(type_node()); }
  DType dtype() const { return type().dtype(); }
  int lanes() const { return type().lanes(); }

 protected:
  // `Init` for a kind that has a `DeriveType`.
  template <class Self, class... Parts>
  void InitDerived(uint16_t tag, Parts&&... parts) {
    Init(Self::StaticKind(), tag, Node(), std::forward<Parts>(parts)...);
    InitType(static_cast<const Self&>(*this).DeriveType());
  }
};

class Stmt : public Node {
 public:
  static constexpr Category kCategory = Category::kStmt;
  static bool Matches(const Node& n) { return n.info().category == kCategory; }
};

class Part : public Node {
 public:
  static constexpr Category kCategory = Category::kPart;
  static bool Matches(const Node& n) { return n.info().category == kCategory; }
};

enum class VarKind : uint8_t {
  kPlain,
  kMutable,   // A buffer that may be stored to.
  kDataflow,  // Visible only inside the dataflow block that binds it.
};

// A variable is its node: the name is only a hint for the printer. One variable
// may be defined in several scopes, but not again while it is in scope.
class Var : public Expr {
 public:
  WEFT_NODE(Var)
  using Payload = std::string;

  Var(std::string name, Type type, VarKind kind = VarKind::kPlain) {
    InitLeaf(StaticKind(), static_cast<uint16_t>(kind), std::move(type),
             std::move(name));
  }

  const std::string& name() const { return payload<Payload>(); }
  VarKind var_kind() const { return static_cast<VarKind>(tag()); }
  bool is_mutable() const { return var_kind() == VarKind::kMutable; }

  // Another variable with this one's name, kind and span.
  Var Fresh() const { return WithType(type()); }
  Var WithType(Type type) const {
    return WithSpan(Var(name(), std::move(type), var_kind()), span());
  }
};

// A variable at the place that defines it. A hook or a lambda that takes a
// `Definition` sees definitions, and one that takes a `Var` sees uses.
class Definition : public Node {
 public:
  Definition() = default;
  explicit Definition(Var var) : Node(std::move(var)) {}
  static bool Matches(const Node& node) { return Var::Matches(node); }
  const Var& var() const {
    return static_cast<const Var&>(static_cast<const Node&>(*this));
  }
};

// A second list of definitions in a node: shape symbols, or labels.
class Definitions : public Part {
 public:
  WEFT_NODE(Definitions, (Many<Var>, vars, kDefinition))
  static constexpr bool kExports = true;

  explicit Definitions(List<Var> vars) { Init(StaticKind(), 0, Node(), vars); }
};

}  // namespace weft

#endif  // WEFT_IR_NODES_CATEGORIES_H_
