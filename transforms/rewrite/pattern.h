// A local rewrite, and what it may ask about the code around its node:
//
//   MakePattern("double-negation", [](const Unary& outer, Rewriter& rewriter) {
//     const auto* inner = rewriter.ValueOf(outer.value()).TryAs<Unary>();
//     return IsNegation(outer) && IsNegation(inner) ? inner->value() : Expr();
//   });

#ifndef WEFT_TRANSFORMS_REWRITE_PATTERN_H_
#define WEFT_TRANSFORMS_REWRITE_PATTERN_H_

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/facts.h"
#include "ir/nodes.h"
#include "ir/walk.h"
#include "transforms/pass.h"

namespace weft {

class Rewriter {
 public:
  virtual const PassContext& context() const = 0;
  // What is known at the node. Nothing, unless the driver learns facts.
  virtual Facts& facts() = 0;
  virtual bool learns_facts() const = 0;
  // The node that holds the one at hand, or null. Only its kind and its tag are
  // final.
  virtual const Node& parent() const = 0;

  // The value that `expr` is bound to, if that could be evaluated here with the
  // same result. Otherwise `expr`.
  virtual const Expr& ValueOf(const Expr& expr) const = 0;
  // Whether `expr` is no variable, or one that is used once. If not, the node
  // is offered again once dead code is gone.
  virtual bool HasOneUse(const Expr& expr) = 0;
  // Whether a graph-level value depends on no input.
  virtual bool IsConstant(const Expr& expr) const = 0;

  // If so, `expr` must keep its place in the order of evaluation.
  virtual bool MayCall(const Expr& expr) = 0;
  // Whether `expr` neither calls anything nor may be out of range.
  virtual bool CanDrop(const Expr& expr) = 0;

  // Says which of a pattern's several rules made its result.
  virtual void NameRule(std::string_view rule) = 0;

 protected:
  ~Rewriter() = default;
};

struct Pattern {
  std::string name;
  // Of the patterns that fit a node, the one with the highest benefit is taken.
  int benefit = 1;
  std::vector<Kind> roots;
  // Gives the replacement, or null. One that has another type is ignored.
  std::function<Node(const Node&, Rewriter&)> rewrite;
  // Its result is final but for its root, where only other patterns are tried.
  bool normalizes = false;
};
using Patterns = std::vector<Pattern>;

namespace internal {
template <class Root, class Result>
Root RootOf(std::function<Result(const Root&, Rewriter&)>);
}  // namespace internal

// A pattern for the nodes that `rewrite` takes as its first parameter. If that
// is a category, such as `Expr`, `Roots` lists the kinds.
template <class... Roots, class F>
Pattern MakePattern(std::string name, F rewrite, int benefit = 1) {
  using Root = decltype(internal::RootOf(std::function(rewrite)));
  Pattern pattern = {std::move(name),
                     benefit,
                     {Roots::StaticKind()...},
                     [=](const Node& node, Rewriter& rewriter) {
                       return node.Is<Root>()
                                  ? Node(rewrite(node.As<Root>(), rewriter))
                                  : Node();
                     }};
  if constexpr (sizeof...(Roots) == 0) pattern.roots = {Root::StaticKind()};
  return pattern;
}

// The patterns of all the lists, in order.
inline Patterns Joined(List<Patterns> lists) {
  Patterns all;
  for (const Patterns& list : lists) {
    all.insert(all.end(), list.begin(), list.end());
  }
  return all;
}

}  // namespace weft

#endif  // WEFT_TRANSFORMS_REWRITE_PATTERN_H_
