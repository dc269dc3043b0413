// The read-only recursive traversal, for analyses that keep state on the way
// down. A visitor declares public overloads of any of these:
//
//   void Visit(const For& loop);        // A kind, or a category such as Expr.
//   void VisitBinding(const Var&, const Call&);  // By the value's kind.
//   void VisitDefinition(const Var&);   // After the variable's type.
//   void VisitSpan(Span span);
//
// `Visit` and `VisitBinding` replace the default, `TraverseChildren`. So an
// empty `Visit(const Expr&)` keeps a visitor to statements, and an empty
// `Visit(const ScalarArithmetic&)` keeps a graph pass out of scalar code.

#ifndef WEFT_IR_VISITOR_H_
#define WEFT_IR_VISITOR_H_

#include <array>

#include "absl/container/flat_hash_set.h"
#include "ir/functors/hook_table.h"
#include "ir/nodes.h"
#include "ir/walk.h"

namespace weft {

// The traversal itself. Use it directly to choose hooks at run time.
class VisitorBase {
 public:
  using Hook = void (*)(VisitorBase&, const Node&);
  struct Hooks {
    std::array<Hook, kMaxKinds> visit = {};
    // By the kind of the value. It is passed the `Let`.
    std::array<Hook, kMaxKinds> binding = {};
    void (*definition)(VisitorBase&, const Var&) = nullptr;
    void (*span)(VisitorBase&, Span) = nullptr;
    Sharing sharing = Sharing::kTree;
  };

  explicit VisitorBase(const Hooks& hooks) : hooks_(&hooks) {}

  // `node` may be null.
  void Traverse(const Node& node);
  void TraverseChildren(const Node& node);
  void TraverseDefinition(const Var& var);

 private:
  void Enter(const Node& node);

  const Hooks* hooks_;
  absl::flat_hash_set<Node> seen_;
};

// `Derived` may declare `static constexpr Sharing kSharing = Sharing::kDag`, to
// see each shared node that has children once.
template <class Derived>
class Visitor : public VisitorBase {
 public:
  Visitor() : VisitorBase(FindHooks()) {}

 private:
  struct Family {
    using Hook = VisitorBase::Hook;
    using Owner = VisitorBase;
    using Subject = const Node&;
    static const Node& Selector(const Node& node) { return node; }
  };
  struct Visits : Family {
    template <class T>
    static constexpr bool kHas =
        requires(Derived& self, const T& node) { self.Visit(node); };
    template <class T>
    static void Call(VisitorBase& self, const Node& node) {
      if constexpr (kHas<T>) {
        static_cast<Derived&>(self).Visit(static_cast<const T&>(node));
      } else {
        self.TraverseChildren(node);
      }
    }
  };
  struct Bindings : Family {
    template <class T>
    static constexpr bool kHas = requires(Derived& self, const T& value) {
      self.VisitBinding(Var(), value);
    };
    template <class T>
    static void Call(VisitorBase& self, const Node& node) {
      const Let& let = node.As<Let>();
      if constexpr (kHas<T>) {
        static_cast<Derived&>(self).VisitBinding(
            let.var(), static_cast<const T&>(Selector(let)));
      } else {
        Visits::template Call<Let>(self, let);
      }
    }
    static const Node& Selector(const Node& let) { return let.children()[0]; }
  };

  static constexpr Hooks MakeHooks() {
    constexpr auto kCustom = internal::CustomKindsOf<Derived>();
    Hooks hooks;
    hooks.visit = internal::HookTable<Visits>::Make(kCustom);
    hooks.binding = internal::HookTable<Bindings>::Make(kCustom);
    if constexpr (requires(Derived& self) { self.VisitDefinition(Var()); }) {
      hooks.definition = [](VisitorBase& self, const Var& var) {
        static_cast<Derived&>(self).VisitDefinition(var);
      };
    }
    if constexpr (requires(Derived& self) { self.VisitSpan(Span()); }) {
      hooks.span = [](VisitorBase& self, Span span) {
        static_cast<Derived&>(self).VisitSpan(span);
      };
    }
    if constexpr (requires { Derived::kSharing; }) {
      hooks.sharing = Derived::kSharing;
    }
    return hooks;
  }

  static const Hooks& FindHooks() {
    static constexpr Hooks kHooks = MakeHooks();
    static_assert(internal::AnyHook(kHooks.visit) ||
                      internal::AnyHook(kHooks.binding) ||
                      kHooks.definition != nullptr || kHooks.span != nullptr,
                  "this visitor has no hook: are they public?");
    return kHooks;
  }
};

}  // namespace weft

#endif  // WEFT_IR_VISITOR_H_
