#include "transforms/graph/outline.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "ir/free_variables.h"
#include "ir/op.h"
#include "ir/rewrite.h"
#include "ir/type_inference.h"
#include "ir/walk.h"

namespace weft {

namespace {

bool CanFailOnData(const Function& function) {
  return Any(function, [](const Node& node) {
    if (const auto* op = node.TryAs<Op>())
      return op->definition().takes_subscripts;
    return node.Is<Checked>() && Contains<Load>(node);
  });
}

}  // namespace

std::vector<Var> ParametersFor(const Node& code) {
  std::vector<Var> params = FreeVariables(code);
  absl::flat_hash_set<Var> met;
  absl::flat_hash_set<Var> implicit;
  for (const Var& param : params) {
    if (!param.type().Is<TensorType>()) continue;
    for (const Expr& dim : DimsOf(param)) {
      Walk<Sharing::kDag>(dim, [&](const Var& symbol) {
        if (met.insert(symbol).second && symbol == dim) implicit.insert(symbol);
      });
    }
  }
  std::erase_if(params, [&](const Var& var) { return implicit.contains(var); });
  return params;
}

OutlinedCode TakeConstantsOut(Stmt code) {
  absl::flat_hash_map<Var, Expr> constants;
  OutlinedCode outlined;
  outlined.body = Rewrite(std::move(code), [&](Constant constant) -> Expr {
    if (constant.tensor().size() == 1) return constant;
    Var param("constant", constant.type());
    constants[param] = std::move(constant);
    return param;
  });
  outlined.params = ParametersFor(outlined.body);
  for (const Var& param : outlined.params) {
    const auto constant = constants.find(param);
    outlined.args.push_back(constant != constants.end() ? constant->second
                                                        : Expr(param));
  }
  return outlined;
}

Global PrivateFunctions::Add(std::string_view name, Level level,
                             List<Var> params, Type result, Stmt body,
                             const Attributes& attributes) {
  Function function(
      Signature(level, params, std::move(result)), std::move(body),
      attributes.With("private", Bool(true)).With("generated", Bool(true)));
  RewriteInPlace(function, [](const Definition& definition) {
    const Var& var = definition.var();
    const VarKind kind = var.is_mutable() ? VarKind::kMutable : VarKind::kPlain;
    return WithSpan(Var(var.name(), var.type(), kind), var.span());
  });
  // Its errors must name its own place in the source.
  if (CanFailOnData(function)) return module_.Add(name, std::move(function));
  const auto [entry, is_new] = added_.try_emplace(function);
  if (is_new) entry->second = module_.Add(name, std::move(function));
  return entry->second;
}

}  // namespace weft
