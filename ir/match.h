// Dispatch on a node's kind to the overload that fits it best:
//
//   Match(expr, [](const IntConst& c) { return c.value(); },
//               [](const Expr&) { return int64_t{0}; });
//
// An overload for a category, or for `Node`, is the default. With no default,
// leaving out a kind that the node could have is a compile error.

#ifndef WEFT_IR_MATCH_H_
#define WEFT_IR_MATCH_H_

#include <array>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>

#include "ir/nodes/stmts.h"

namespace weft {

// Names kinds from outside Weft that have overloads of their own.
template <class... Kinds>
struct KindList {};

namespace internal {

template <class... Fs>
struct Overloaded : Fs... {
  using Fs::operator()...;
};

template <class Static, class F, class... Args>
struct Dispatcher {
  // The result type is that of the overload for one kind in the category.
  using Sample = std::conditional_t<
      std::is_base_of_v<Stmt, Static>, Seq,
      std::conditional_t<
          std::is_base_of_v<Type, Static>, ScalarType,
          std::conditional_t<std::is_base_of_v<Part, Static>, Axis, Var>>>;
  using Result = std::invoke_result_t<F&, const Sample&, Args...>;

  template <class T>
  static constexpr bool kPossible = std::is_base_of_v<Static, T>;
  template <class T>
  static constexpr bool kHandles = std::is_invocable_v<F&, const T&, Args...>;

  template <class T>
  static Result As(const Node& node, F& f, Args... args) {
    if constexpr (kPossible<T>) {
      static_assert(kHandles<T>, "this match has no overload for a kind");
      if constexpr (std::is_same_v<T, Binary>) {
        // These may have overloads of their own.
        if (node.Is<Add>()) {
          return As<Add>(node, f, std::forward<Args>(args)...);
        }
        if (node.Is<Sub>()) {
          return As<Sub>(node, f, std::forward<Args>(args)...);
        }
        if (node.Is<Mul>()) {
          return As<Mul>(node, f, std::forward<Args>(args)...);
        }
      }
      return f(static_cast<const T&>(node), std::forward<Args>(args)...);
    } else {
      WEFT_UNREACHABLE();
    }
  }

  template <class T, class... Rest>
  static Result AsFirstMatching(const Node& node, F& f, Args... args) {
    if constexpr (kPossible<T> && kHandles<T>) {
      if (node.Is<T>()) return As<T>(node, f, std::forward<Args>(args)...);
    }
    if constexpr (sizeof...(Rest) > 0) {
      return AsFirstMatching<Rest...>(node, f, std::forward<Args>(args)...);
    } else {
      CheckFailed(__FILE__, __LINE__, "no overload for ", node.info().name);
    }
  }
};

template <class T>
using CategoryOf = std::conditional_t<
    std::is_base_of_v<Expr, T>, Expr,
    std::conditional_t<
        std::is_base_of_v<Stmt, T>, Stmt,
        std::conditional_t<
            std::is_base_of_v<Type, T>, Type,
            std::conditional_t<std::is_base_of_v<Part, T>, Part, Node>>>>;

}  // namespace internal

// Calls `f(node as its own kind, args...)`. Registered kinds go to the overload
// for their category, unless they are among `Custom`.
template <class... Custom, class T, class F, class... Args>
decltype(auto) Dispatch(const T& node, F&& f, Args&&... args) {
  using D = internal::Dispatcher<internal::CategoryOf<T>,
                                 std::remove_reference_t<F>, Args&&...>;
  switch (node.kind()) {
#define WEFT_CASE(Name) \
  case Kind::k##Name:   \
    return D::template As<Name>(node, f, std::forward<Args>(args)...);
    WEFT_KINDS(WEFT_CASE)
#undef WEFT_CASE
    default:
      return D::template AsFirstMatching<Custom..., Expr, Stmt, Type, Part>(
          node, f, std::forward<Args>(args)...);
  }
}

template <class... Custom, class T, class... Lambdas>
decltype(auto) Match(const T& node, Lambdas... lambdas) {
  return Dispatch<Custom...>(node, internal::Overloaded{std::move(lambdas)...});
}

// Handlers by kind that are filled in at run time, as by plug-ins.
template <class Signature>
class HandlerTable;

template <class Result, class... Args>
class HandlerTable<Result(const Node&, Args...)> {
 public:
  using Handler = std::function<Result(const Node&, Args...)>;

  explicit HandlerTable(const Handler& fallback) { handlers_.fill(fallback); }

  void Set(Kind kind, Handler handler) {
    handlers_[static_cast<size_t>(kind)] = std::move(handler);
  }
  template <class T, class F>
  void Set(F handler) {
    // `Add` is only part of a kind, whose rest keeps its handler.
    Set(T::StaticKind(),
        [handler, rest = handlers_[static_cast<size_t>(T::StaticKind())]](
            const Node& node, Args... args) -> Result {
          if (!node.Is<T>()) return rest(node, std::forward<Args>(args)...);
          return handler(node.As<T>(), std::forward<Args>(args)...);
        });
  }

  Result operator()(const Node& node, Args... args) const {
    return handlers_[static_cast<size_t>(node.kind())](
        node, std::forward<Args>(args)...);
  }

 private:
  std::array<Handler, kMaxKinds> handlers_;
};

}  // namespace weft

#endif  // WEFT_IR_MATCH_H_
