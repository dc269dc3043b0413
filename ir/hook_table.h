// Finds which kinds a visitor or a mutator has overloads for. The traversal
// calls out only for those, and passes over the rest without touching a count.

#ifndef WEFT_IR_HOOK_TABLE_H_
#define WEFT_IR_HOOK_TABLE_H_

#include <array>
#include <cstddef>
#include <type_traits>

#include "ir/match.h"
#include "ir/nodes.h"

namespace weft {

// Any operator on scalars or vectors. A hook for it takes the kinds listed here
// that have no hook of their own.
class ScalarArithmetic : public Expr {
 public:
  template <class T>
  static constexpr bool kCovers =
      std::disjunction_v<std::is_base_of<Binary, T>, std::is_same<T, Unary>,
                         std::is_same<T, Compare>, std::is_same<T, Logical>,
                         std::is_same<T, Cast>, std::is_same<T, Select>>;
  static bool Matches(const Node& node) {
    return node.Is<Binary>() || node.Is<Unary>() || node.Is<Compare>() ||
           node.Is<Logical>() || node.Is<Cast>() || node.Is<Select>();
  }
};

namespace internal {

// `Family` is one set of overloads. It has a function pointer type `Hook`, a
// test `kHas<T>`, `Call<T>`, a `Hook` that calls the overload for T or else
// does the default, and `Selector`, which gives the node whose kind picks T.
template <class Family>
class HookTable {
 public:
  using Hook = Family::Hook;

  template <class... Custom>
  static constexpr std::array<Hook, kMaxKinds> Make(KindList<Custom...>) {
    std::array<Hook, kMaxKinds> table = {};
    if constexpr (kHasAny<Custom..., Expr, Stmt, Type, Part>) {
      table.fill(&CallFirst<Custom..., Expr, Stmt, Type, Part, Node>);
    }
#define WEFT_ENTRY(Name) \
  table[static_cast<size_t>(Kind::k##Name)] = Entry<Name>();
    WEFT_KINDS(WEFT_ENTRY)
#undef WEFT_ENTRY
    if constexpr (kHasAny<Add, Sub, Mul>) {
      table[static_cast<size_t>(Kind::kBinary)] =
          &CallFirst<Add, Sub, Mul, Binary>;
    }
    return table;
  }

 private:
  template <class... Ts>
  static constexpr bool kHasAny = (Family::template kHas<Ts> || ...);

  template <class T>
  static constexpr Hook Entry() {
    if constexpr (Family::template kHas<T>) {
      return &Family::template Call<T>;
    } else if constexpr (ScalarArithmetic::kCovers<T> &&
                         Family::template kHas<ScalarArithmetic>) {
      return &Family::template Call<ScalarArithmetic>;
    } else {
      return nullptr;
    }
  }

  template <class T, class... Rest>
  static void CallFirst(Family::Owner& owner, Family::Subject node) {
    if constexpr (sizeof...(Rest) > 0) {
      if (!T::Matches(Family::Selector(node))) {
        CallFirst<Rest...>(owner, node);
        return;
      }
    }
    Family::template Call<T>(owner, node);
  }
};

// What a visitor or a mutator declares as `using CustomKinds = KindList<...>`.
template <class Derived>
constexpr auto CustomKindsOf() {
  if constexpr (requires { typename Derived::CustomKinds; }) {
    return typename Derived::CustomKinds();
  } else {
    return KindList<>();
  }
}

template <class Hook>
constexpr bool AnyHook(const std::array<Hook, kMaxKinds>& table) {
  for (const Hook hook : table) {
    if (hook != nullptr) return true;
  }
  return false;
}

}  // namespace internal
}  // namespace weft

#endif  // WEFT_IR_HOOK_TABLE_H_
