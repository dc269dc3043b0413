#include "transforms/lower/lower_affine.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "analysis/facts.h"
#include "ir/algebra/affine_map.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/walk.h"

namespace weft {

Function ExpandAffineMaps(Function function, const Module& module) {
  RewriteInPlace(
      function,
      [&](Call call) -> Expr {
        const auto* global = call.callee().TryAs<Global>();
        const Function* const map =
            global != nullptr ? module.Find(global->name()) : nullptr;
        if (map == nullptr || !AsAffineMap(*map)) return call;
        std::vector<Stmt> lets;
        std::vector<Replacement> arguments;
        for (const Var& param : map->params()) {
          Expr arg = call.args()[arguments.size()];
          if (!IsStable(arg) || Contains<Checked>(arg)) {
            const Var once = param.Fresh();
            lets.push_back(Let(once, std::exchange(arg, once)));
          }
          arguments.emplace_back(param, std::move(arg));
        }
        const Expr value =
            Substitute(map->body().As<Return>().value(), arguments);
        return lets.empty() ? value : Block(Sequence(lets), value);
      },
      [](TupleItem item) -> Expr {
        const auto* tuple = item.tuple().TryAs<Tuple>();
        const bool is_plain =
            tuple != nullptr &&
            std::ranges::all_of(tuple->items(), [](const Expr& each) {
              return IsStable(each) && !Contains<Checked>(each);
            });
        return is_plain ? tuple->items()[item.index()] : item;
      });
  return function;
}

void LowerAffine(Module& module) {
  absl::flat_hash_set<std::string> called;
  for (size_t i = 0; i < module.size(); ++i) {
    Function& function = module.function(i);
    if (function.is_kernel()) function = ExpandAffineMaps(function, module);
    Walk<Sharing::kDag>(
        function, [&](const Global& global) { called.insert(global.name()); });
  }
  module.RemoveIf([&](const Module::Entry& entry) {
    return !called.contains(entry.name) && AsAffineMap(entry.function);
  });
}

}  // namespace weft
