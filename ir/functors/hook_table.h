// Finds which kinds a visitor or a mutator has overloads for. The traversal
// calls out only for those, and passes over the rest without touching a count.

#ifndef WEFT_IR_FUNCTORS_HOOK_TABLE_H_
#define WEFT_IR_FUNCTORS_HOOK_TABLE_H_

#include <array>
#include <cstddef>
#include <type_traits>

#include "ir/match.h"
#include "ir/nodes/stmts.h"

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

// Never made: they only ask which overload a call would pick.
template <class A, class B>
struct Both : A, B {};
template <int>
struct Unrelated : Expr {};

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
      table[static_cast<size_t>(Kind::kBinary)] = &CallForOperator;
    }
    return table;
  }

 private:
  template <class... Ts>
  static constexpr bool kHasAny = (Family::template kHas<Ts> || ...);

  // Whether `ScalarArithmetic` is the nearest overload for T. A class with both
  // as its bases tells: an overload for T makes the call ambiguous, and so does
  // the best one being for `Expr`, which it has twice.
  template <class T>
  static constexpr bool TakesAsArithmetic() {
    if constexpr (!ScalarArithmetic::kCovers<T> || !kHasAny<ScalarArithmetic>) {
      return false;
    } else if constexpr (!kHasAny<T>) {
      return true;
    } else {
      return kHasAny<Both<Unrelated<0>, ScalarArithmetic>> &&
             kHasAny<Both<T, ScalarArithmetic>> &&
             !kHasAny<Both<Unrelated<0>, Unrelated<1>>>;  // Only a template
                                                          // does.
    }
  }

  template <class T>
  static constexpr Hook Entry() {
    if constexpr (TakesAsArithmetic<T>()) {
      return &Family::template Call<ScalarArithmetic>;
    } else if constexpr (kHasAny<T>) {
      return &Family::template Call<T>;
    } else {
      return nullptr;
    }
  }

  static void CallForOperator(Family::Owner& owner, Family::Subject node) {
    const Node& binary = Family::Selector(node);
    const Hook hook = binary.Is<Add>()   ? Entry<Add>()
                      : binary.Is<Sub>() ? Entry<Sub>()
                      : binary.Is<Mul>() ? Entry<Mul>()
                                         : Entry<Binary>();
    (hook != nullptr ? hook : &Family::template Call<Binary>)(owner, node);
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

#endif  // WEFT_IR_FUNCTORS_HOOK_TABLE_H_
