// Rewrites that take lambdas. A lambda's parameter type says which nodes it
// sees:
//
//   Rewrite(std::move(root), [](Add add) -> Expr { ... });
//
// Lambdas run after a node's children were rewritten, unless wrapped in
// `Before`. The first one that fits a node takes it. A shared node is rewritten
// once and stays shared; `Rewrite<Sharing::kTree>` rewrites it once for each
// path.

#ifndef WEFT_IR_REWRITE_H_
#define WEFT_IR_REWRITE_H_

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "ir/mutator.h"

namespace weft {

// A lambda that takes `const T&` before the children are rewritten. It returns
// the node's replacement, which is not entered, or null to go on as usual.
template <class F>
struct Before {
  F lambda;
};

namespace internal {

template <class F>
struct RuleTraits {
  using Parameter = ParameterOf<F>;
  static constexpr bool kIsBefore = false;
};
template <class F>
struct RuleTraits<Before<F>> {
  using Parameter = ParameterOf<F>;
  static constexpr bool kIsBefore = true;
};

template <Sharing kSharing, class... Rules>
class LambdaMutator : public MutatorBase {
 public:
  explicit LambdaMutator(Rules... rules)
      : MutatorBase(FindHooks()), rules_(std::move(rules)...) {}

 private:
  static const Hooks& FindHooks() {
    static const Hooks hooks = [] {
      Hooks made;
      made.sharing = kSharing;
      (Install<Rules>(made), ...);
      return made;
    }();
    return hooks;
  }

  template <class Rule>
  static void Install(Hooks& hooks) {
    using T = RuleTraits<Rule>::Parameter;
    constexpr bool kIsBefore = RuleTraits<Rule>::kIsBefore;
    auto& table = kIsBefore ? hooks.visit : hooks.leave;
    if constexpr (std::is_same_v<T, Definition>) {
      hooks.definition = [](MutatorBase& self, Var var) -> Var {
        auto& rules = static_cast<LambdaMutator&>(self).rules_;
        return std::get<Rule>(rules)(Definition(std::move(var)));
      };
    } else if constexpr (requires { T::StaticKind(); }) {
      table[static_cast<size_t>(T::StaticKind())] = &Run<kIsBefore>;
    } else {
      for (size_t i = 0; i < kMaxKinds; ++i) {
        const auto kind = static_cast<Kind>(i);
        if constexpr (requires { T::kCategory; }) {
          if (kind < Kind::kFirstRegistered &&
              InfoOf(kind).category != T::kCategory) {
            continue;
          }
        }
        table[i] = &Run<kIsBefore>;
      }
    }
  }

  template <bool kIsBefore, class Rule>
  static bool Try(Rule& rule, Node& node) {
    using T = RuleTraits<Rule>::Parameter;
    if constexpr (RuleTraits<Rule>::kIsBefore != kIsBefore ||
                  std::is_same_v<T, Definition>) {
      return false;
    } else if constexpr (kIsBefore) {
      if (!T::Matches(node)) return false;
      Node replacement = rule.lambda(static_cast<const T&>(node));
      if (!replacement) return false;
      node = std::move(replacement);
      return true;
    } else {
      if (!T::Matches(node)) return false;
      node = rule(static_cast<T&&>(node));
      return true;
    }
  }

  template <bool kIsBefore>
  static void Run(MutatorBase& base, Node& node) {
    auto& self = static_cast<LambdaMutator&>(base);
    const bool taken = std::apply(
        [&](Rules&... rules) { return (Try<kIsBefore>(rules, node) || ...); },
        self.rules_);
    if (kIsBefore && !taken) self.EditChildren(node);
  }

  std::tuple<Rules...> rules_;
};

}  // namespace internal

// Rewrites `root` where it stands, and says whether it changed.
template <Sharing kSharing = Sharing::kDag, class T, class... Rules>
bool RewriteInPlace(T& root, Rules... rules) {
  return internal::LambdaMutator<kSharing, Rules...>(std::move(rules)...)
      .Apply(root);
}

template <Sharing kSharing = Sharing::kDag, class T, class... Rules>
internal::CategoryOf<T> Rewrite(T root, Rules... rules) {
  internal::CategoryOf<T> result = std::move(root);
  RewriteInPlace<kSharing>(result, std::move(rules)...);
  return result;
}

// `node` with `map` applied to each child that is present. `map` takes and
// returns a `Node`. The node is copied only if it is shared and a child
// changes.
template <class T, class F>
internal::CategoryOf<T> MapChildren(T node, F map) {
  std::vector<Node> mapped;
  bool changed = false;
  for (const Node& child : node.children()) {
    mapped.push_back(child ? Node(map(child)) : Node());
    changed |= mapped.back() != child;
  }
  if (!changed) return node;
  if (!node.unique() || node.template Is<Seq>()) {
    return node.WithChildren(mapped).template As<internal::CategoryOf<T>>();
  }
  for (size_t i = 0; i < mapped.size(); ++i) {
    internal::NodeEditor::Data(node).children()[i] = std::move(mapped[i]);
  }
  internal::NodeEditor::FinishEdit(node);
  return node;
}

}  // namespace weft

#endif  // WEFT_IR_REWRITE_H_
