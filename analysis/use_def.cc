#include "analysis/use_def.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "ir/stack.h"

namespace weft {

class UseDef::Collector {
 public:
  explicit Collector(UseDef& result) : entries_(result.entries_) {}

  void Collect(const Node& node, const Stmt& around) {
    const Stmt& stmt = node.Is<Stmt>() ? node.As<Stmt>() : around;
    if (const auto* var = node.TryAs<Var>()) {
      if (stmt && seen_.emplace(node.address(), stmt.address()).second) {
        entries_[*var].users.push_back(stmt);
      }
      return;
    }
    if (!node.unique() &&
        !seen_.emplace(node.address(), stmt.address()).second) {
      return;
    }
    for (size_t i = 0; i < node.children().size(); ++i) {
      const Node& child = node.children()[i];
      if (!child) continue;
      const bool defines = node.slot_of(i).role == Role::kDefinition;
      if (defines) Define(child.As<Var>(), node);
      WithStack([&] { Collect(defines ? child.type_node() : child, stmt); });
    }
  }

 private:
  void Define(const Var& var, const Node& definition) {
    Entry& entry = entries_[var];
    entry.is_redefined |= entry.definition && entry.definition != definition;
    // A function's type repeats its parameters.
    if (!entry.definition) entry.definition = definition;
  }

  absl::flat_hash_map<Var, Entry>& entries_;
  // A shared node is entered once for each statement that it stands in.
  absl::flat_hash_set<std::pair<const void*, const void*>> seen_;
};

UseDef::UseDef(const Node& root) { Collector(*this).Collect(root, Stmt()); }

Node UseDef::DefinitionOf(const Var& var) const {
  const auto found = entries_.find(var);
  return found == entries_.end() || found->second.is_redefined
             ? Node()
             : found->second.definition;
}

Expr UseDef::ValueOf(const Var& var) const {
  const Node definition = DefinitionOf(var);
  return definition.Is<Let>() ? definition.As<Let>().value() : Expr();
}

List<Stmt> UseDef::UsersOf(const Var& var) const {
  const auto found = entries_.find(var);
  return found == entries_.end() ? List<Stmt>() : found->second.users;
}

}  // namespace weft
