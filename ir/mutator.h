// The copy-on-write recursive rewrite. A mutator declares public overloads of
// any of these:
//
//   Stmt Visit(For loop);    // A kind or a category. Replaces the default,
//                            // `MutateChildren(std::move(loop))`.
//   Stmt Leave(For loop);    // After that, by the kind of the result.
//   Stmt VisitBinding(Let let, const Call& value);  // By the value's kind.
//   Var VisitDefinition(Var var);  // Uses in scope follow the new variable.
//   Span VisitSpan(Span span);     // For every node but a variable.
//
// A hook is the only owner of its node exactly when the whole path to it is
// solely owned, so edits through the handle are in place when that is safe.
// A fresh result with no span takes the span of the node that it replaces.

#ifndef WEFT_IR_MUTATOR_H_
#define WEFT_IR_MUTATOR_H_

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/functors/hook_table.h"
#include "ir/functors/scoped_map.h"
#include "ir/nodes/stmts.h"
#include "ir/walk.h"

namespace weft {

// The traversal itself. Use it directly to choose hooks at run time.
class MutatorBase {
 public:
  // A hook replaces the node that it is passed.
  using Hook = void (*)(MutatorBase&, Node&);
  struct Hooks {
    std::array<Hook, kMaxKinds> visit = {};
    std::array<Hook, kMaxKinds> leave = {};
    Var (*definition)(MutatorBase&, Var) = nullptr;
    Span (*span)(MutatorBase&, Span) = nullptr;
    // Takes each child that is a region, and each child of a `Block`. It calls
    // `Apply` to go on.
    Hook region = nullptr;
    Sharing sharing = Sharing::kTree;
  };

  explicit MutatorBase(const Hooks& hooks) : hooks_(&hooks) {}

  // Rewrites `root`, which may be null, and says whether it changed. An edit in
  // place counts. If a hook throws, a solely owned `root` is left unusable.
  template <class T>
  bool Apply(T& root) {
    const bool changed = root && Edit(root);
    WEFT_CHECK(!changed || root.template Is<T>(), "a hook changed the kind");
    return changed;
  }

  // The rewritten node. Pass an rvalue to allow edits in place.
  template <class T>
  internal::CategoryOf<std::remove_cvref_t<T>> Mutate(T&& node) {
    using Result = internal::CategoryOf<std::remove_cvref_t<T>>;
    if constexpr (std::is_lvalue_reference_v<T>) {
      Node changed = node ? Borrow(node) : Node();
      return changed ? std::move(changed).As<Result>() : Result(node);
    } else {
      Result result = std::forward<T>(node);
      Apply(result);
      return result;
    }
  }

  // The default for every kind. A sequence may come back as another statement.
  template <class T>
  std::conditional_t<std::is_same_v<T, Seq>, Stmt, T> MutateChildren(T node) {
    EditChildren(node);
    return node;
  }

  // Rewrites one slot, such as `For::body_slot`, for hooks that do something
  // between slots. Slots must be taken in order.
  bool MutateSlot(Node& node, size_t slot);

  // Rewrites the variable's type, calls `VisitDefinition`, and remaps the uses.
  Var MutateDefinition(const Var& var);

  // Replaces uses of `var` from here to the end of the current scope. The
  // replacement is not rewritten, except that a hook for `Var` sees it.
  void Remap(const Var& var, Expr replacement);

  // While one lives, a mutator of DAGs uses an empty memo: for results that
  // depend on state which a hook has just changed.
  class MemoScope {
   public:
    explicit MemoScope(MutatorBase& mutator)
        : mutator_(mutator), outer_(std::exchange(mutator.memo_, {})) {}
    MemoScope(const MemoScope&) = delete;
    MemoScope& operator=(const MemoScope&) = delete;
    ~MemoScope() { mutator_.memo_ = std::move(outer_); }

   private:
    MutatorBase& mutator_;
    absl::flat_hash_map<Node, Node> outer_;
  };

 protected:
  // The `Edit` functions take a handle that the caller gives up, and say
  // whether it changed. The `Borrow` ones return the new node, or null for no
  // change.
  bool EditChildren(Node& node);
  bool RunHook(Hook hook, Node& node);
  // Keeps the node at hand, and all around it, out of the memo.
  void RedoOnEachPath() { ++redone_; }

 private:
  bool HasHook(Kind kind) const;
  bool IsInert(const Node& node) const;
  bool MayRepeat(const Node& node) const;
  bool TakesRegionHook(const Node& parent, Role role) const;
  bool CallHook(Hook hook, Node& node);
  bool Edit(Node& node);
  bool EditUnique(Node& node);
  bool EditChildrenInPlace(Node& node);
  // In a region, what the node exports ends with it.
  Node Borrow(const Node& node, bool is_region = false);
  Node BorrowRepeated(const Node& node, bool exports);
  Node BorrowUncached(const Node& node);
  Node BorrowChildren(const Node& node);
  Node BorrowOperand(const Node& node);
  Node BorrowOperands(const Node& binary);
  Node BorrowUnhookedBinary(const Node& binary);
  Node BorrowThroughRegionHook(const Node& node);
  Node BorrowDefinition(const Var& var);
  Node BorrowInferredType(const Node& node);
  bool Respan(Node& node);
  void CloseScope(size_t mark);
  void UndoRemaps(size_t mark);
  void OutdateMemo(const Var& var);

  const Hooks* hooks_;
  ScopedMap<Expr> remap_;
  // Owns its keys, since the address of a freed node would be reused.
  absl::flat_hash_map<Node, Node> memo_;
  // The variables and shared nodes under all keys that the memo has had, but
  // for those in `unscanned_`. Most passes remap nothing, and so never scan.
  absl::flat_hash_set<Node> mentioned_;
  std::vector<Node> unscanned_;
  // A shared node that exports definitions is entered on each path, to make
  // them. While this is set, its children are memoised in its place.
  bool repeating_ = false;
  size_t redone_ = 0;
};

namespace internal {

// Turns the overloads of `Derived` into hooks.
template <class Derived>
class MutatorHooks {
 public:
  static constexpr MutatorBase::Hooks Make() {
    constexpr auto kCustom = CustomKindsOf<Derived>();
    MutatorBase::Hooks hooks;
    hooks.visit = HookTable<Visits>::Make(kCustom);
    hooks.leave = HookTable<Leaves>::Make(kCustom);
    if constexpr (AnyHook(HookTable<Bindings>::Make(kCustom))) {
      hooks.visit[static_cast<size_t>(Kind::kLet)] = &VisitLet;
    }
    if constexpr (requires(Derived& self) { self.VisitDefinition(Var()); }) {
      hooks.definition = [](MutatorBase& self, Var var) -> Var {
        return static_cast<Derived&>(self).VisitDefinition(std::move(var));
      };
    }
    if constexpr (requires(Derived& self) { self.VisitSpan(Span()); }) {
      hooks.span = [](MutatorBase& self, Span span) -> Span {
        return static_cast<Derived&>(self).VisitSpan(span);
      };
    }
    if constexpr (requires { Derived::kSharing; }) {
      hooks.sharing = Derived::kSharing;
    }
    return hooks;
  }

 private:
  struct Family {
    using Hook = MutatorBase::Hook;
    using Owner = MutatorBase;
    using Subject = Node&;
    static const Node& Selector(const Node& node) { return node; }
  };
  struct Visits : Family {
    template <class T>
    static constexpr bool kHas =
        requires(Derived& self, T node) { self.Visit(std::move(node)); };
    template <class T>
    static void Call(MutatorBase& self, Node& node) {
      if constexpr (kHas<T>) {
        node = static_cast<Derived&>(self).Visit(static_cast<T&&>(node));
      } else {
        node = self.MutateChildren(std::move(node));
      }
    }
  };
  struct Leaves : Family {
    template <class T>
    static constexpr bool kHas =
        requires(Derived& self, T node) { self.Leave(std::move(node)); };
    template <class T>
    static void Call(MutatorBase& self, Node& node) {
      if constexpr (kHas<T>) {
        node = static_cast<Derived&>(self).Leave(static_cast<T&&>(node));
      }
    }
  };
  struct Bindings : Family {
    template <class T>
    static constexpr bool kHas = requires(Derived& self, const T& value) {
      self.VisitBinding(Let(), value);
    };
    template <class T>
    static void Call(MutatorBase& self, Node& let) {
      if constexpr (kHas<T>) {
        // The value is borrowed from the `Let`, and lasts until that is edited.
        const T& value = static_cast<const T&>(Selector(let));
        let = static_cast<Derived&>(self).VisitBinding(static_cast<Let&&>(let),
                                                       value);
      } else {
        Visits::template Call<Let>(self, let);
      }
    }
    static const Node& Selector(const Node& let) {
      return let.children()[Let::value_slot];
    }
  };

  static void VisitLet(MutatorBase& self, Node& let) {
    static constexpr auto kByValue =
        HookTable<Bindings>::Make(CustomKindsOf<Derived>());
    const auto hook =
        kByValue[static_cast<size_t>(Bindings::Selector(let).kind())];
    (hook != nullptr ? hook : &Visits::template Call<Let>)(self, let);
  }
};

}  // namespace internal

// `Derived` may declare `static constexpr Sharing kSharing = Sharing::kDag`, to
// rewrite each shared node once and keep it shared.
template <class Derived>
class Mutator : public MutatorBase {
 public:
  Mutator() : MutatorBase(FindHooks()) {}

 private:
  static const Hooks& FindHooks() {
    static constexpr Hooks kHooks = internal::MutatorHooks<Derived>::Make();
    static_assert(internal::AnyHook(kHooks.visit) ||
                      internal::AnyHook(kHooks.leave) ||
                      kHooks.definition != nullptr || kHooks.span != nullptr,
                  "this mutator has no hook: are they public?");
    return kHooks;
  }
};

}  // namespace weft

#endif  // WEFT_IR_MUTATOR_H_
