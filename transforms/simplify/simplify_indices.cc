#include "transforms/simplify/simplify_indices.h"

#include <optional>
#include <utility>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/structural.h"
#include "transforms/rewrite/rewrite_with_facts.h"
#include "transforms/simplify/control_flow.h"
#include "transforms/simplify/index_algebra.h"

namespace weft {
namespace {

Expr Expanded(const Polynomial& sum) { return sum.ToExpr(); }

Expr SimplifyOperator(const Binary& binary, Facts& facts) {
  const Expr& a = binary.lhs();
  const Expr& b = binary.rhs();
  const bool is_min = binary.op() == BinaryOp::kMin;
  if (is_min || binary.op() == BinaryOp::kMax) {
    if (facts.ProveLessOrEqual(a, b)) return is_min ? a : b;
    if (facts.ProveLessOrEqual(b, a)) return is_min ? b : a;
    return binary;
  }
  return Expanded(
      IndexAlgebra(facts, Expanded).Normalize(Arithmetic(binary.op(), a, b)));
}

Node SimplifyNode(Node node, Facts& facts) {
  if (const auto* binary = node.TryAs<Binary>()) {
    if (!binary->type().IsScalar(DType::kIndex) || facts.IsData(*binary) ||
        facts.HasEffects(*binary)) {
      return node;
    }
    Expr simpler = SimplifyOperator(*binary, facts);
    return StructuralEqual(simpler, node) ? std::move(node)
                                          : std::move(simpler);
  }
  if (const auto* compare = node.TryAs<Compare>()) {
    if (compare->lanes() > 1 || facts.HasEffects(*compare)) return node;
    const std::optional<bool> decided = facts.Decide(*compare);
    return decided ? Bool(*decided) : std::move(node);
  }
  if (const auto* logical = node.TryAs<Logical>()) {
    if (!logical->lhs().Is<IntConst>() && !logical->rhs().Is<IntConst>()) {
      return node;
    }
    return (logical->op() == LogicalOp::kAnd ? And : Or)(logical->lhs(),
                                                         logical->rhs());
  }
  Node taken =
      node.Is<If>() || node.Is<Conditional>() ? TakenArm(node) : Node();
  return taken ? std::move(taken) : std::move(node);
}

}  // namespace

Stmt SimplifyIndices(Stmt root, Facts& facts) {
  return RewriteWithFacts(
             std::move(root), facts,
             [&](Node node) { return SimplifyNode(std::move(node), facts); })
      .As<Stmt>();
}

Function SimplifyKernelIndices(Function kernel) {
  Facts facts;
  facts.LearnParameters(kernel);
  Stmt body = kernel.body();
  kernel.set_body(SimplifyIndices(std::move(body), facts));
  return kernel;
}

}  // namespace weft
