#include "transforms/lower/check_bounds.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/facts.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/walk.h"
#include "transforms/lower/flatten_storage.h"
#include "transforms/rewrite/rewrite_with_facts.h"

namespace weft {
namespace {

// Both `Load` and `Store` have the buffer first, then the subscripts, and the
// predicate last.
constexpr size_t kFirstSubscript = 1;

bool IsAtom(const Node& node) { return !node || node.children().empty(); }

class BoundsChecker {
 public:
  BoundsChecker(Facts& facts, const PassContext& context)
      : facts_(facts), context_(context) {}

  Node operator()(Node node) {
    if (const auto* alloc = node.TryAs<Alloc>()) return Declare(*alloc);
    if (!node.Is<Load>() && !node.Is<Store>()) return node;
    const Expr buffer = node.children()[0].As<Expr>();
    const Expr predicate = internal::Retyped<Expr>(node.children().back());
    std::vector<size_t> unproved;
    for (size_t i = 0; i < DimsOf(buffer).size(); ++i) {
      if (!IsSafe(node.children()[kFirstSubscript + i].As<Expr>(),
                  DimsOf(buffer)[i], predicate)) {
        unproved.push_back(i);
      }
    }
    const auto exists = existence_.find(buffer);
    if (unproved.empty() && exists == existence_.end()) return node;
    context_.Remark(node.span(), "this access is checked at run time");

    const Span span = node.span();
    std::vector<Stmt> prelude;
    // The checks repeat the predicate, which must still be evaluated once.
    if (!IsAtom(predicate)) BindOperands(node, prelude);
    const Expr mask = internal::Retyped<Expr>(node.children().back());
    for (const size_t i : unproved) {
      const Expr& index = node.children()[kFirstSubscript + i].As<Expr>();
      node.set_child(kFirstSubscript + i,
                     WithSpan(Checked(index, DimsOf(buffer)[i], mask), span));
    }
    if (exists != existence_.end()) {
      prelude.push_back(
          Let(IndexVar("exists"),
              WithSpan(Checked(Index(0), exists->second, mask), span)));
    }
    if (prelude.empty()) return node;
    if (node.Is<Load>()) return Block(Sequence(prelude), node.As<Expr>());
    prelude.push_back(node.As<Stmt>());
    return Scope(Sequence(prelude));
  }

 private:
  // A buffer that may not exist gets a variable that is 1 if it does, else 0.
  Stmt Declare(Alloc alloc) {
    if (!alloc.condition()) return alloc;
    const Var present("present", BoolType());
    const Stmt let = Let(present, alloc.condition());
    existence_[alloc.buffer()] = Cast(DType::kIndex, present);
    alloc.set_condition(present);
    return Sequence({let, alloc});
  }

  bool IsSafe(const Expr& index, const Expr& extent, const Expr& predicate) {
    const auto* checked = index.TryAs<Checked>();
    if (checked != nullptr && StructuralEqual(checked->extent(), extent) &&
        (!checked->predicate() ||
         (IsAtom(predicate) &&
          StructuralEqual(checked->predicate(), predicate)))) {
      return true;
    }
    const Facts::Scope scope(facts_);
    if (predicate && predicate.lanes() == 1) facts_.Assume(predicate);
    return facts_.ProveInRange(index, extent);
  }

  static void BindOperands(Node& access, std::vector<Stmt>& lets) {
    for (size_t i = kFirstSubscript; i < access.children().size(); ++i) {
      const Expr operand = access.children()[i].As<Expr>();
      if (IsAtom(operand)) continue;
      const Var var("operand", operand.type());
      lets.push_back(Let(var, operand));
      access.set_child(i, var);
    }
  }

  Facts& facts_;
  const PassContext& context_;
  absl::flat_hash_map<Expr, Expr> existence_;
};

}  // namespace

Function CheckBounds(Function kernel, const PassContext& context) {
  Facts facts;
  BoundsChecker checker(facts, context);
  return RewriteWithFacts(FlattenStorage(std::move(kernel)), facts,
                          [&](Node node) { return checker(std::move(node)); })
      .As<Function>();
}

}  // namespace weft
