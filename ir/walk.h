// Read-only traversals that take a lambda, and need no stack of the thread's.
// The lambda's parameter type says which nodes it sees:
//
//   Walk(body, [&](const Store& store) { written.insert(store.buffer()); });
//
// A walk enters every slot, and the type of each variable that is defined. A
// `Definition` parameter sees variables where they are defined; no other does.

#ifndef WEFT_IR_WALK_H_
#define WEFT_IR_WALK_H_

#include <cstdint>
#include <type_traits>

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "ir/categories.h"

namespace weft {

// Whether a node with several owners is handled once for each path to it, or
// once in all.
enum class Sharing : uint8_t { kTree, kDag };

// What a lambda may return. kSkip passes over the children, in pre-order.
enum class WalkStep : uint8_t { kContinue, kSkip, kStop };

namespace internal {

template <class F>
struct LambdaTraits : LambdaTraits<decltype(&F::operator())> {};
template <class R, class C, class A>
struct LambdaTraits<R (C::*)(A) const> {
  using Parameter = std::remove_cvref_t<A>;
};
template <class R, class C, class A>
struct LambdaTraits<R (C::*)(A)> : LambdaTraits<R (C::*)(A) const> {};
template <class F>
using ParameterOf = LambdaTraits<std::remove_cvref_t<F>>::Parameter;

template <class F>
WalkStep Offer(const Node& node, bool is_definition, F& visit) {
  using T = ParameterOf<F>;
  if (is_definition != std::is_same_v<T, Definition> || !T::Matches(node)) {
    return WalkStep::kContinue;
  }
  if constexpr (std::is_void_v<std::invoke_result_t<F&, const T&>>) {
    visit(static_cast<const T&>(node));
    return WalkStep::kContinue;
  } else {
    return visit(static_cast<const T&>(node));
  }
}

// A node whose children are being walked.
struct WalkFrame {
  const Node* parent;
  const Node* next;
  const Node* end;
  bool may_define;
  bool is_definition;
};

template <bool kPostOrder, Sharing kSharing, class F>
bool WalkImpl(const Node& root, F& visit) {
  absl::InlinedVector<WalkFrame, 32> stack;
  [[maybe_unused]] absl::flat_hash_set<const void*> seen;
  WalkFrame frame = {nullptr, &root, &root + 1, false, false};
  while (true) {
    if (frame.next == frame.end) {
      if (frame.parent == nullptr) return true;
      if (kPostOrder &&
          Offer(*frame.parent, frame.is_definition, visit) == WalkStep::kStop) {
        return false;
      }
      frame = stack.back();
      stack.pop_back();
      continue;
    }
    const Node& node = *frame.next++;
    if (!node) continue;
    const bool is_definition =
        frame.may_define && node.kind() == Kind::kVar &&
        frame.parent->slot_of(&node - frame.parent->children().data()).role ==
            Role::kDefinition;
    if constexpr (kSharing == Sharing::kDag) {
      if (!is_definition && !node.unique() &&
          !seen.insert(node.address()).second) {
        continue;
      }
    }
    const List<Node> below =
        is_definition ? List<Node>(&node.type_node(), 1) : node.children();
    if (!kPostOrder || below.empty()) {
      const WalkStep step = Offer(node, is_definition, visit);
      if (step == WalkStep::kStop) return false;
      if (step == WalkStep::kSkip || below.empty()) continue;
    }
    stack.push_back(frame);
    frame = {&node, below.begin(), below.end(), !node.info().only_uses,
             is_definition};
  }
}

}  // namespace internal

// Visits parents before children. Returns false if the lambda stopped the walk.
template <Sharing kSharing = Sharing::kTree, class F>
bool Walk(const Node& root, F visit) {
  return internal::WalkImpl<false, kSharing>(root, visit);
}

// Visits children before parents.
template <Sharing kSharing = Sharing::kTree, class F>
bool WalkPostOrder(const Node& root, F visit) {
  return internal::WalkImpl<true, kSharing>(root, visit);
}

// Whether `test` holds for some node of its parameter's type.
template <class F>
bool Any(const Node& root, F test) {
  return !Walk<Sharing::kDag>(root, [&](const internal::ParameterOf<F>& node) {
    return test(node) ? WalkStep::kStop : WalkStep::kContinue;
  });
}

template <class T>
bool Contains(const Node& root) {
  return Any(root, [](const T& /*node*/) { return true; });
}

// Whether `var` is used anywhere under `root`.
inline bool Uses(const Node& root, const Var& var) {
  return Any(root, [&](const Var& use) { return use == var; });
}

}  // namespace weft

#endif  // WEFT_IR_WALK_H_
