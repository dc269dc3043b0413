#include "transforms/lower/mark_signs.h"

#include <utility>

#include "analysis/facts.h"
#include "ir/arithmetic.h"
#include "ir/module.h"
#include "ir/structural.h"
#include "ir/walk.h"
#include "transforms/rewrite/rewrite_with_facts.h"

namespace weft {
namespace {

bool DividesBySymbol(const Binary& binary) {
  return binary.type().IsScalar(DType::kIndex) &&
         !binary.rhs().Is<IntConst>() &&
         (binary.op() == BinaryOp::kFloorDiv ||
          binary.op() == BinaryOp::kFloorMod);
}

Expr Marked(const Expr& operand, Facts& facts) {
  const auto* binary = operand.TryAs<Binary>();
  const bool is_marked = operand.Is<IntConst>() ||
                         (binary != nullptr && binary->op() == BinaryOp::kMax &&
                          AsInt(binary->rhs()) == 0);
  return !is_marked && facts.ProveLessOrEqual(Index(0), operand)
             ? Binary(BinaryOp::kMax, operand, Index(0))
             : operand;
}

}  // namespace

Function MarkSigns(Function kernel) {
  if (!IsGenerated(kernel) || !Any(kernel.body(), [](const Binary& binary) {
        return DividesBySymbol(binary);
      }))
    return kernel;
  Facts facts;
  facts.LearnParameters(kernel);
  const Node body =
      RewriteWithFacts(kernel.body(), facts, [&](Node node) -> Node {
        const auto* binary = node.TryAs<Binary>();
        if (binary == nullptr || !DividesBySymbol(*binary)) return node;
        return Binary(binary->op(), Marked(binary->lhs(), facts),
                      Marked(binary->rhs(), facts));
      });
  if (!StructuralEqual(body, kernel.body())) kernel.set_body(body.As<Stmt>());
  return kernel;
}

}  // namespace weft
