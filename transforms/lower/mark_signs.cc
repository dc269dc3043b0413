#include "transforms/lower/mark_signs.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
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

using ExprSet = absl::flat_hash_set<Expr, StructuralHasher, StructuralEquality>;

// A proof that fails takes long, and unrolled code would repeat it many times.
Expr Marked(const Expr& operand, Facts& facts, ExprSet& unproved) {
  const auto* binary = operand.TryAs<Binary>();
  const bool is_marked = operand.Is<IntConst>() ||
                         (binary != nullptr && binary->op() == BinaryOp::kMax &&
                          AsInt(binary->rhs()) == 0);
  if (is_marked || unproved.contains(operand)) return operand;
  if (facts.ProveLessOrEqual(Index(0), operand))
    return Binary(BinaryOp::kMax, operand, Index(0));
  unproved.insert(operand);
  return operand;
}

}  // namespace

Function MarkSigns(Function kernel) {
  if (!IsGenerated(kernel) || !Any(kernel.body(), [](const Binary& binary) {
        return DividesBySymbol(binary);
      }))
    return kernel;
  Facts facts;
  facts.LearnParameters(kernel);
  ExprSet unproved;
  const Node body =
      RewriteWithFacts(kernel.body(), facts, [&](Node node) -> Node {
        const auto* binary = node.TryAs<Binary>();
        if (binary == nullptr || !DividesBySymbol(*binary)) return node;
        return Binary(binary->op(), Marked(binary->lhs(), facts, unproved),
                      Marked(binary->rhs(), facts, unproved));
      });
  if (!StructuralEqual(body, kernel.body())) kernel.set_body(body.As<Stmt>());
  return kernel;
}

}  // namespace weft
