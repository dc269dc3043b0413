// The kinds of node, and the description of a kind from which walking,
// rebuilding, equality, hashing, scoping and destruction all derive.

#ifndef WEFT_IR_NODES_KIND_H_
#define WEFT_IR_NODES_KIND_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

// clang-format off
#define WEFT_TYPE_KINDS(X) \
  X(ScalarType) X(TensorType) X(ShapeType) X(TupleType) X(FunctionType) \
  X(OpaqueType)
#define WEFT_EXPR_KINDS(X) \
  X(Var) X(IntConst) X(FloatConst) X(String) X(Unary) X(Binary) X(Compare) \
  X(Logical) X(Cast) X(Select) X(Conditional) X(Block) X(Load) X(Checked) \
  X(Ramp) X(Broadcast) X(Shuffle) X(Reduce) X(Constant) X(Tuple) X(TupleItem) \
  X(Shape) X(TypeValue) X(Global) X(Extern) X(Op) X(Call) X(Function)
#define WEFT_STMT_KINDS(X) \
  X(Seq) X(Scope) X(Let) X(MatchCast) X(Dataflow) X(Evaluate) X(Assert) \
  X(Return) X(If) X(For) X(While) X(Annotate) X(Alloc) X(Realize) X(View) \
  X(Free) X(Store) X(Prefetch) X(Cfg) X(Jump) X(Branch)
#define WEFT_PART_KINDS(X) \
  X(Definitions) X(Attribute) X(Attributes) X(Axis) X(Combiner) X(BasicBlock)
#define WEFT_KINDS(X) \
  WEFT_TYPE_KINDS(X) WEFT_EXPR_KINDS(X) WEFT_STMT_KINDS(X) WEFT_PART_KINDS(X)
// clang-format on

namespace weft {

class Node;

// Kinds that a library user registers take the values from kFirstRegistered.
enum class Kind : uint8_t {
#define WEFT_ENUMERATOR(Name) k##Name,
  WEFT_KINDS(WEFT_ENUMERATOR)
#undef WEFT_ENUMERATOR
      kFirstRegistered
};
inline constexpr size_t kMaxKinds = 128;

// A part is a piece of another node, such as an axis of a reduction.
enum class Category : uint8_t { kType, kExpr, kStmt, kPart };

enum class Role : uint8_t {
  kUse,         // Evaluated once, in slot order.
  kDefinition,  // A variable, visible in the later slots.
  kRegion,      // A scope of its own, evaluated any number of times.
  kAttribute,   // Describes the node; no operand, but it may mention symbols.
};

// A kind has at most one kMany slot, at any position.
enum class Arity : uint8_t { kOne, kMaybe, kMany };

struct Slot {
  std::string_view name;
  Role role;
  Arity arity;
  bool (*accepts)(const Node&);
};

// Where an expression's type comes from.
enum class Typing : uint8_t {
  kNone,
  kStated,    // Part of the node's identity, as for a cast.
  kDerived,   // Follows from the children, and again after any of them changes.
  kInferred,  // Supplied by type inference; mutators keep its symbols current.
};

// How to handle the plain data that a leaf holds, such as a constant's value.
struct PayloadInfo {
  size_t size = 0;
  void (*copy)(const void* from, void* to) = nullptr;
  void (*destroy)(void*) = nullptr;  // Null if there is nothing to do.
  bool (*equal)(const void*, const void*) = nullptr;
  size_t (*hash)(const void*) = nullptr;
};

struct KindInfo {
  std::string_view name;
  Category category = Category::kPart;
  Typing typing = Typing::kNone;
  // Its definitions stay visible after it, to the end of the enclosing scope.
  bool exports = false;
  // No slot is a definition or a region, so scoping can pass over the node.
  bool only_uses = true;
  // The position of the kMany slot, or the number of slots if there is none.
  uint8_t variadic_slot = 0;
  std::span<const Slot> slots;
  PayloadInfo payload;
  Node (*derive_type)(const Node&) = nullptr;

  // The slot that holds child `index` of a node with `count` children.
  const Slot& SlotOf(size_t index, size_t count) const {
    if (index < variadic_slot) return slots[index];
    const size_t from_end = count - index;
    return from_end < slots.size() - variadic_slot
               ? slots[slots.size() - from_end]
               : slots[variadic_slot];
  }
};

namespace internal {
extern constinit std::array<KindInfo, kMaxKinds> kind_table;
}  // namespace internal

inline const KindInfo& InfoOf(Kind kind) {
  return internal::kind_table[static_cast<size_t>(kind)];
}

// Adds a kind whose name is new. WEFT_CUSTOM_NODE calls this.
Kind RegisterKind(const KindInfo& info);
// The number of kinds, built-in and registered.
size_t KindCount();

}  // namespace weft

#endif  // WEFT_IR_NODES_KIND_H_
