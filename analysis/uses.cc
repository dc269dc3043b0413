#include "analysis/uses.h"

#include "ir/type_inference.h"
#include "ir/walk.h"

namespace weft {

UseCounts::UseCounts(const Node& root) {
  // A shared subtree is entered twice at most, which keeps a DAG linear.
  absl::flat_hash_map<const void*, int> entries;
  Walk(root, [&](const Node& node) {
    if (const auto* var = node.TryAs<Var>()) ++counts_[*var];
    const bool is_shared = !node.children().empty() && !node.unique();
    return is_shared && ++entries[node.address()] > 2 ? WalkStep::kSkip
                                                      : WalkStep::kContinue;
  });
}

ConstantValues::ConstantValues(const Node& root) {
  Walk<Sharing::kDag>(root, [&](const Let& let) { Learn(let); });
}

void ConstantValues::Learn(const Let& let) {
  if (Contains(let.value())) variables_.insert(let.var());
}

bool ConstantValues::Contains(const Expr& expr) const {
  return !Any(expr, [&](const Node& node) {
    return node.Is<Stmt>() ||
           (node.Is<Var>() && !variables_.contains(node.As<Var>()));
  }) && !HasImpureCall(expr);
}

bool ReusesMemory(const Function& function) {
  return Any(function, [](const Call& call) {
    return AsCallOf(call, "place") != nullptr;
  });
}

}  // namespace weft
