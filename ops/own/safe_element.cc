#include "ops/own/safe_element.h"

#include <cstddef>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/arithmetic.h"
#include "ir/stack.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "ops/elements.h"
#include "ops/formula/errors.h"

namespace weft::own_ops {
namespace {

class ValueBinder {
 public:
  explicit ValueBinder(const Expr& root) {
    Walk<Sharing::kDag>(root, [&](const Node& node) {
      for (const Node& child : node.children()) ++uses_[child.address()];
    });
  }

  // Its lets stay inside it, since it may never be evaluated.
  Expr InRegion(const Expr& expr) {
    std::vector<Stmt> outer_lets = std::exchange(lets_, {});
    auto outer_bound = bound_;
    const Expr value = Visit(expr).As<Expr>();
    const std::vector<Stmt> lets = std::exchange(lets_, std::move(outer_lets));
    bound_ = std::move(outer_bound);
    return lets.empty() ? value : Block(Sequence(lets), value);
  }

 private:
  static constexpr int kMostVisits = 200'000;

  // Plain subscripts and conditions stay whole, for the analyses to read.
  bool IsWorthBinding(const Node& node) {
    const auto* expr = node.TryAs<Expr>();
    return expr != nullptr && uses_[node.address()] > 1 &&
           expr->type().Is<ScalarType>() &&
           (expr->Is<Conditional>() ||
            (expr->dtype() != DType::kIndex && expr->dtype() != DType::kBool));
  }

  // Gathers what is evaluated whenever `node` is, parents first.
  void FindCertain(const Node& node, std::vector<Node>& found,
                   absl::flat_hash_set<const void*>& seen) const {
    if (!node || node.children().empty() || bound_.contains(node.address()) ||
        !seen.insert(node.address()).second)
      return;
    found.push_back(node);
    for (size_t i = 0; i < node.children().size(); ++i) {
      if (node.children()[i].Is<Expr>() && !IsRegion(node, i))
        WithStack([&] { FindCertain(node.children()[i], found, seen); });
    }
  }

  // Otherwise a chain of choices would double with each link.
  void BindWhatBothArmsUse(const Conditional& choice) {
    std::vector<Node> found[2];
    absl::flat_hash_set<const void*> seen[2];
    FindCertain(choice.if_true(), found[0], seen[0]);
    FindCertain(choice.if_false(), found[1], seen[1]);
    for (const Node& node : found[0]) {
      if (seen[1].contains(node.address()) && IsWorthBinding(node))
        WithStack([&] { Visit(node); });
    }
  }

  static bool IsRegion(const Node& parent, size_t child) {
    return parent.children()[child].Is<Expr>() &&
           (parent.slot_of(child).role == Role::kRegion || parent.Is<Block>() ||
            !parent.Is<Expr>());
  }

  Node Visit(const Node& node) {
    if (!node || node.children().empty()) return node;
    if (const auto found = bound_.find(node.address()); found != bound_.end())
      return found->second;
    if (++visits_ > kMostVisits) {
      formula::Fail("the element has over ", kMostVisits,
                    " parts, with each counted in every arm that uses it; "
                    "split the op, or write it as a kernel");
    }
    if (node.Is<Conditional>()) BindWhatBothArmsUse(node.As<Conditional>());
    std::vector<Node> children;
    for (const Node& child : node.children()) {
      children.push_back(WithStack([&]() -> Node {
        return child && !child.children().empty() &&
                       IsRegion(node, children.size())
                   ? Node(InRegion(child.As<Expr>()))
                   : Visit(child);
      }));
    }
    Node result = node.WithChildren(children);
    if (node.Is<Reduce>() || node.Is<Block>())
      result = Instantiate(result.As<Expr>());
    if (!IsWorthBinding(node)) return result;
    const Var var("t", result.As<Expr>().type());
    lets_.push_back(Let(var, result.As<Expr>()));
    return bound_[node.address()] = var;
  }

  absl::flat_hash_map<const void*, int> uses_;
  absl::flat_hash_map<const void*, Var> bound_;
  std::vector<Stmt> lets_;
  int visits_ = 0;
};

class SubscriptChecker {
 public:
  SubscriptChecker(Facts& facts, Span span) : facts_(facts), span_(span) {}

  Node Visit(const Node& node) {
    if (!node || node.children().empty()) return node;
    std::vector<Node> children;
    for (const Node& child : node.children()) {
      const Facts::Scope scope(facts_);
      LearnFor(node, children.size());
      children.push_back(WithStack([&] { return Visit(child); }));
    }
    const Node result = node.WithChildren(children);
    return result.Is<Load>() ? Node(Check(result.As<Load>())) : result;
  }

 private:
  // Learns what holds wherever that child of `parent` is evaluated.
  void LearnFor(const Node& parent, size_t child) {
    if (parent.slot_of(child).role != Role::kRegion) return;
    if (const auto* choice = parent.TryAs<Conditional>()) {
      facts_.Assume(choice->condition(), child == Conditional::if_true_slot);
    } else if (const auto* logical = parent.TryAs<Logical>()) {
      facts_.Assume(logical->lhs(), logical->op() == LogicalOp::kAnd);
    } else if (const auto* reduce = parent.TryAs<Reduce>()) {
      if (parent.children()[child].Is<Combiner>()) return;
      for (const Axis& axis : reduce->axes())
        facts_.LearnRange(axis.var(), axis.begin(), axis.end());
      const bool is_source = child + 1 == parent.children().size();
      if (is_source && reduce->condition()) facts_.Assume(reduce->condition());
    }
  }

  Expr Check(const Load& load) {
    std::vector<Stmt> checks;
    std::vector<Expr> indices(load.indices().begin(), load.indices().end());
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      const Expr& extent = DimsOf(load.buffer())[axis];
      if (facts_.ProveInRange(indices[axis], extent)) continue;
      const Var at = IndexVar("at");
      checks.push_back(
          Let(at, WithSpan(Checked(indices[axis], extent), span_)));
      indices[axis] = at;
    }
    if (checks.empty()) return load;
    return Block(Sequence(checks), Load(load.buffer(), indices));
  }

  Facts& facts_;
  Span span_;
};

}  // namespace

Expr BindSharedValues(const Expr& element) {
  return ValueBinder(element).InRegion(element);
}

Expr WithCheckedSubscripts(const Expr& element, Facts& facts, Span span) {
  return SubscriptChecker(facts, span).Visit(element).As<Expr>();
}

Expr KeepChecks(const Block& block) {
  std::vector<Stmt> lets;
  Expr value = block.result();
  for (const Stmt& stmt : StatementsOf(block.body())) {
    const auto* let = stmt.TryAs<Let>();
    const auto* check =
        let != nullptr ? let->value().TryAs<Checked>() : nullptr;
    if (check == nullptr || check->predicate()) return block;
    const Var& at = let->var();
    if (Uses(block.result(), at)) {
      lets.push_back(stmt);
      continue;
    }
    lets.push_back(Let(at, check->index()));
    const Expr failure = WithSpan(Checked(at, check->extent()), check->span());
    value = Conditional(InRange(at, check->extent()), value,
                        CastTo(value.dtype(), failure));
  }
  return Block(Sequence(lets), value);
}

}  // namespace weft::own_ops
