#include "transforms/canonicalize/canonicalize.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "analysis/use_def.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/canonicalize/binding_patterns.h"
#include "transforms/canonicalize/cfg_patterns.h"
#include "transforms/canonicalize/op_patterns.h"
#include "transforms/canonicalize/transpose_patterns.h"
#include "transforms/rewrite/greedy.h"
#include "transforms/simplify/casts.h"
#include "transforms/simplify/control_flow.h"
#include "transforms/simplify/loops.h"
#include "transforms/simplify/shapes.h"
#include "transforms/simplify/simplify.h"
#include "transforms/simplify/vectors.h"

namespace weft {
namespace {

// The outputs of dataflow blocks that could end with their blocks.
absl::flat_hash_set<Var> NeedlessOutputs(const Function& function) {
  const UseDef use_def(function);
  absl::flat_hash_set<Var> needless;
  Walk<Sharing::kDag>(function, [&](const Dataflow& block) {
    const List<Stmt> stmts = StatementsOf(block.body());
    const absl::flat_hash_set<Stmt> inside(stmts.begin(), stmts.end());
    for (const Stmt& stmt : stmts) {
      const auto* let = stmt.TryAs<Let>();
      // A shape or a scalar may be named by the type of a real output.
      if (let == nullptr || let->var().var_kind() != VarKind::kPlain ||
          !let->var().type().Is<TensorType>() ||
          use_def.DefinitionOf(let->var()) != stmt) {
        continue;
      }
      const bool stays_inside = std::ranges::all_of(
          use_def.UsersOf(let->var()),
          [&](const Stmt& user) { return inside.contains(user); });
      if (stays_inside) needless.insert(let->var());
    }
  });
  return needless;
}

Function WithoutNeedlessOutputs(Function function) {
  if (function.is_kernel()) return function;
  const absl::flat_hash_set<Var> needless = NeedlessOutputs(function);
  RewriteInPlace(function, [&](const Definition& definition) {
    const Var& var = definition.var();
    return needless.contains(var)
               ? WithSpan(Var(var.name(), var.type(), VarKind::kDataflow),
                          var.span())
               : var;
  });
  return function;
}

}  // namespace

absl::StatusOr<Function> Canonicalize(Function function,
                                      const PassContext& context) {
  static const auto* const rewrite = new GreedyRewrite(Joined(
      {RulePatterns(), CastPatterns(), VectorPatterns(), BranchPatterns(),
       LoopPatterns(), SequencePatterns(), BindingPatterns(), OpPatterns(),
       ShapePatterns(), TransposePatterns(), CfgPatterns()}));
  return (*rewrite)(std::move(function), context);
}

absl::StatusOr<Function> CanonicalizeBindings(Function function,
                                              const PassContext& context) {
  static const auto* const rewrite = new GreedyRewrite(BindingPatterns());
  WEFT_ASSIGN_OR_RETURN(function, (*rewrite)(std::move(function), context));
  return (*rewrite)(WithoutNeedlessOutputs(std::move(function)), context);
}

}  // namespace weft
