// Read-only traversals that take a lambda, and need no stack of the thread's.
// The lambda's parameter type says which nodes it sees:
//
//   Walk(body, [&](const Store& store) { written.insert(store.buffer()); });
//
// A walk enters every slot, and the type of each variable that is defined. A
// `Definition` parameter sees variables where they are defined; no other does.

#ifndef WEFT_IR_WALK_H_
#define WEFT_IR_WALK_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <type_traits>

#include "absl/container/flat_hash_set.h"
#include "ir/nodes/categories.h"

namespace weft {

// Whether a node with several owners is handled once for each path to it, or
// once in all.
enum class Sharing : uint8_t { kTree, kDag };

// What a lambda may return. kSkip passes over the children, in pre-order.
enum class WalkStep : uint8_t { kContinue, kSkip, kStop };

namespace internal {

// A tree lies in memory in the order in which it was built, so a traversal
// moves upwards, but with too many jumps for the processor to follow. The
// distance has to exceed most of those jumps: at 16 KiB nothing is gained.
inline void PrefetchPast(const Node& node) {
  constexpr uintptr_t kDistance = uintptr_t{64} << 10;
  __builtin_prefetch(reinterpret_cast<const void*>(
      reinterpret_cast<uintptr_t>(node.address()) + kDistance));
}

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

// A handle that a walk has yet to deal with, and two flags in its low bits.
class WalkEntry {
 public:
  WalkEntry() = default;
  WalkEntry(const Node& node, bool is_definition, bool is_entered)
      : bits_(reinterpret_cast<uintptr_t>(&node) | (is_definition ? 1 : 0) |
              (is_entered ? 2 : 0)) {}

  const Node& node() const {
    return *reinterpret_cast<const Node*>(bits_ & ~uintptr_t{3});
  }
  bool is_definition() const { return (bits_ & 1) != 0; }
  bool is_entered() const { return (bits_ & 2) != 0; }

 private:
  uintptr_t bits_;
};

// Room for the entries: in the caller's frame, until a walk needs more.
class WalkStack {
 public:
  WalkEntry* begin() { return heap_ ? heap_.get() : inline_.data(); }
  WalkEntry* end() { return begin() + capacity_; }
  // Makes room for `count` entries from `top` on, and gives the new `top`.
  [[gnu::noinline]] WalkEntry* Grow(WalkEntry* top, size_t count) {
    capacity_ = (2 * capacity_) + count;
    auto larger = std::make_unique_for_overwrite<WalkEntry[]>(capacity_);
    top = std::copy(begin(), top, larger.get());
    heap_ = std::move(larger);
    return top;
  }

 private:
  std::array<WalkEntry, 128> inline_;
  std::unique_ptr<WalkEntry[]> heap_;
  size_t capacity_ = inline_.size();
};

template <bool kPostOrder, Sharing kSharing, class F>
bool WalkImpl(const Node& root, F& visit) {
  if (!root) return true;
  WalkStack stack;
  WalkEntry* bottom = stack.begin();
  WalkEntry* limit = stack.end();
  WalkEntry* top = bottom;
  [[maybe_unused]] absl::flat_hash_set<const void*> seen;
  *top++ = {root, false, false};
  while (top != bottom) {
    const WalkEntry entry = *--top;
    const Node& node = entry.node();
    PrefetchPast(node);
    const bool is_definition = entry.is_definition();
    if constexpr (kSharing == Sharing::kDag) {
      if (!is_definition && !entry.is_entered() && &node != &root &&
          !node.unique() && !seen.insert(node.address()).second) {
        continue;
      }
    }
    if (!kPostOrder || entry.is_entered()) {
      const WalkStep step = Offer(node, is_definition, visit);
      if (step == WalkStep::kStop) return false;
      if (kPostOrder || step == WalkStep::kSkip) continue;
    }
    const List<Node> below =
        is_definition ? List<Node>(&node.type_node(), 1) : node.children();
    if (static_cast<size_t>(limit - top) <= below.size()) [[unlikely]] {
      top = stack.Grow(top, below.size());
      bottom = stack.begin();
      limit = stack.end();
    }
    if (kPostOrder) *top++ = {node, is_definition, true};
    const bool may_define = !node.info().only_uses;
    for (size_t i = below.size(); i-- > 0;) {
      const Node& child = below[i];
      if (!child) continue;
      const bool defines = may_define && child.kind() == Kind::kVar &&
                           node.slot_of(i).role == Role::kDefinition;
      // Half of all nodes are leaves, which most lambdas do not want.
      if (defines || !child.children().empty() ||
          ParameterOf<F>::Matches(child)) {
        *top++ = {child, defines, false};
      }
    }
  }
  return true;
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
