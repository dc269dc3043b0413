#include "ir/free_variables.h"

#include <utility>
#include <variant>

#include "absl/container/flat_hash_set.h"
#include "ir/functors/scoped_map.h"
#include "ir/stack.h"

namespace weft {
namespace {

class Collector {
 public:
  // `repeats`: the parent is entered for each path to it.
  void Collect(const Node& node, bool repeats = false, bool is_region = false) {
    if (const auto* var = node.TryAs<Var>()) {
      if (bound_.Find(*var) != nullptr ||
          !seen_.insert(var->address()).second) {
        return;
      }
      WithStack([&] { Collect(var->type()); });
      free_.push_back(*var);
      return;
    }
    if (node.children().empty()) return;
    // No variable is both free and defined in valid IR, so a shared node adds
    // nothing the second time, unless it exports definitions past a region.
    repeats |= !node.unique();
    if (repeats && (is_region || !node.info().exports)) {
      if (!seen_.insert(node.address()).second) return;
      repeats = false;
    }
    ForEachChildInScope(node, bound_, [&](size_t i, Role role) {
      const Node& child = node.children()[i];
      const bool defines = role == Role::kDefinition;
      WithStack([&] {
        Collect(defines ? child.type_node() : child, repeats,
                role == Role::kRegion);
      });
      if (defines) bound_.Bind(child.As<Var>(), {});
      return true;
    });
  }

  std::vector<Var> Take() { return std::move(free_); }

 private:
  ScopedMap<std::monostate> bound_;
  absl::flat_hash_set<const void*> seen_;
  std::vector<Var> free_;
};

}  // namespace

std::vector<Var> FreeVariables(const Node& root) {
  Collector collector;
  if (root) collector.Collect(root);
  return collector.Take();
}

}  // namespace weft
