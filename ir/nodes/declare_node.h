// The macros that declare a kind of node, once, as a list of named slots:
//
//   class Clamp : public Expr {
//    public:
//     WEFT_CUSTOM_NODE(Clamp, (Expr, value, kUse), (Maybe<Expr>, low, kUse))
//     Clamp(Expr value, Expr low) {
//       InitDerived<Clamp>(0, std::move(value), std::move(low));
//     }
//     Type DeriveType() const { return value().type(); }
//   };
//
// Each slot `x` gives `x()`, and unless it is `Many`, `set_x()` and `take_x()`.
// A class may also declare `kExports` and `kTyping` (see KindInfo), a
// `DeriveType()`, or, if it has no slots, a `Payload` type with `==` and a
// hash.

#ifndef WEFT_IR_NODES_DECLARE_NODE_H_
#define WEFT_IR_NODES_DECLARE_NODE_H_

#include <array>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/hash/hash.h"
#include "ir/nodes/kind.h"
#include "ir/nodes/node.h"

namespace weft {

// Marks a slot whose child may be null.
template <class T>
struct Maybe;
// Marks the slot that holds any number of children.
template <class T>
struct Many;

namespace internal {

template <class T>
struct SlotType {
  using Element = T;
  using View = const T&;
  static constexpr Arity kArity = Arity::kOne;
  static bool Accepts(const Node& node) { return node.Is<T>(); }
};

template <class T>
struct SlotType<Maybe<T>> : SlotType<T> {
  static constexpr Arity kArity = Arity::kMaybe;
  static bool Accepts(const Node& node) { return !node || node.Is<T>(); }
};

template <class T>
struct SlotType<Many<T>> : SlotType<T> {
  using View = List<typename SlotType<T>::Element>;
  static constexpr Arity kArity = Arity::kMany;
};

template <class Owner>
consteval size_t VariadicSlot() {
  size_t index = 0;
  while (index < Owner::kSlots.size() &&
         Owner::kSlots[index].arity != Arity::kMany) {
    ++index;
  }
  return index;
}

template <class Owner, size_t kSlot>
size_t ChildIndex(const Node& node) {
  if constexpr (kSlot <= VariadicSlot<Owner>()) {
    return kSlot;
  } else {
    return node.children().size() - (Owner::kSlots.size() - kSlot);
  }
}

template <class Owner, size_t kSlot, class T>
SlotType<T>::View GetSlot(const Node& node) {
  const auto* const first = static_cast<const SlotType<T>::Element*>(
      node.children().data() + ChildIndex<Owner, kSlot>(node));
  if constexpr (SlotType<T>::kArity == Arity::kMany) {
    return {first, node.children().size() + 1 - Owner::kSlots.size()};
  } else {
    return *first;
  }
}

// Views `node`, which may be null, as the handle type of its slot.
template <class T>
T Retyped(Node node) {
  T typed;
  static_cast<Node&>(typed) = std::move(node);
  return typed;
}

template <class P>
constexpr PayloadInfo DescribePayload() {
  static_assert(alignof(P) <= alignof(Node));
  PayloadInfo info;
  info.size = (sizeof(P) + 7) / 8 * 8;
  info.copy = [](const void* from, void* to) {
    new (to) P(*static_cast<const P*>(from));
  };
  if constexpr (!std::is_trivially_destructible_v<P>) {
    info.destroy = [](void* payload) { static_cast<P*>(payload)->~P(); };
  }
  info.equal = [](const void* a, const void* b) {
    return *static_cast<const P*>(a) == *static_cast<const P*>(b);
  };
  info.hash = [](const void* payload) {
    return absl::Hash<P>()(*static_cast<const P*>(payload));
  };
  return info;
}

template <class T>
constexpr KindInfo DescribeKind() {
  static_assert(sizeof(T) == sizeof(Node), "a handle adds no data");
  KindInfo info;
  info.name = T::kName;
  info.category = T::kCategory;
  info.slots = T::kSlots;
  info.variadic_slot = VariadicSlot<T>();
  for (const Slot& slot : T::kSlots) {
    if (slot.role == Role::kDefinition || slot.role == Role::kRegion) {
      info.only_uses = false;
    }
  }
  if constexpr (requires { T::kExports; }) info.exports = T::kExports;
  if constexpr (requires { T::kTyping; }) {
    info.typing = T::kTyping;
  } else if constexpr (requires(const T& node) { node.DeriveType(); }) {
    info.typing = Typing::kDerived;
    info.derive_type = [](const Node& node) -> Node {
      return static_cast<const T&>(node).DeriveType();
    };
  } else if constexpr (T::kCategory == Category::kExpr) {
    info.typing = Typing::kStated;
  }
  if constexpr (requires { typename T::Payload; }) {
    info.payload = DescribePayload<typename T::Payload>();
  }
  return info;
}

template <class... Slots>
constexpr std::array<Slot, sizeof...(Slots)> MakeSlots(int /*start*/,
                                                       Slots... slots) {
  return {slots...};
}

}  // namespace internal
}  // namespace weft

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)

// Applies `M` to each of up to 16 parenthesised slots.
#define WEFT_EACH(M, ...) __VA_OPT__(WEFT_RESCAN(WEFT_EACH_STEP(M, __VA_ARGS__)))
#define WEFT_EACH_STEP(M, first, ...) \
  M first __VA_OPT__(WEFT_EACH_AGAIN WEFT_PARENS (M, __VA_ARGS__))
#define WEFT_EACH_AGAIN() WEFT_EACH_STEP
#define WEFT_PARENS ()
#define WEFT_RESCAN(...) WEFT_RESCAN4(WEFT_RESCAN4(WEFT_RESCAN4(WEFT_RESCAN4(__VA_ARGS__))))
#define WEFT_RESCAN4(...) WEFT_RESCAN1(WEFT_RESCAN1(WEFT_RESCAN1(WEFT_RESCAN1(__VA_ARGS__))))
#define WEFT_RESCAN1(...) __VA_ARGS__

#define WEFT_SLOT_INDEX(T, name, role) name##_slot,
#define WEFT_SLOT_INFO(T, name, role)                                     \
  , ::weft::Slot{#name, ::weft::Role::role,                               \
                 ::weft::internal::SlotType<T>::kArity,                   \
                 &::weft::internal::SlotType<T>::Accepts}
#define WEFT_SLOT_ACCESSORS(T, name, role)                                \
  ::weft::internal::SlotType<T>::View name() const {                      \
    return ::weft::internal::GetSlot<Self, name##_slot, T>(*this);        \
  }                                                                       \
  template <class S = ::weft::internal::SlotType<T>>                      \
    requires(S::kArity != ::weft::Arity::kMany)                           \
  void set_##name(typename S::Element child) {                            \
    set_child(::weft::internal::ChildIndex<Self, name##_slot>(*this),     \
              std::move(child));                                          \
  }                                                                       \
  template <class S = ::weft::internal::SlotType<T>>                      \
    requires(S::kArity != ::weft::Arity::kMany)                           \
  typename S::Element take_##name() {                                     \
    return ::weft::internal::Retyped<typename S::Element>(                \
        take_child(::weft::internal::ChildIndex<Self, name##_slot>(*this))); \
  }

#define WEFT_NODE_MEMBERS(Name, ...)                                      \
  using Self = Name;                                                      \
  static constexpr std::string_view kName = #Name;                        \
  enum SlotIndex : uint8_t { WEFT_EACH(WEFT_SLOT_INDEX, __VA_ARGS__) };   \
  static constexpr auto kSlots =                                          \
      ::weft::internal::MakeSlots(0 WEFT_EACH(WEFT_SLOT_INFO, __VA_ARGS__)); \
  Name() = default;                                                       \
  static bool Matches(const ::weft::Node& node) {                         \
    return node.kind() == StaticKind();                                   \
  }                                                                       \
  WEFT_EACH(WEFT_SLOT_ACCESSORS, __VA_ARGS__)

// A kind that ir/nodes/kind.h lists.
#define WEFT_NODE(Name, ...)                                              \
  static constexpr Kind StaticKind() { return Kind::k##Name; }            \
  WEFT_NODE_MEMBERS(Name, __VA_ARGS__)

// A kind from outside Weft, registered when it is first used.
#define WEFT_CUSTOM_NODE(Name, ...)                                       \
  static ::weft::Kind StaticKind() {                                      \
    static const ::weft::Kind kind =                                      \
        ::weft::RegisterKind(::weft::internal::DescribeKind<Name>());     \
    return kind;                                                          \
  }                                                                       \
  WEFT_NODE_MEMBERS(Name, __VA_ARGS__)

// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

#endif  // WEFT_IR_NODES_DECLARE_NODE_H_
