#include "transforms/simplify/simplify_indices.h"

#include <optional>
#include <utility>

#include "ir/arithmetic.h"
#include "ir/polynomial.h"
#include "ir/structural.h"
#include "ir/walk.h"
#include "transforms/simplify/rewrite_with_facts.h"

namespace weft {
namespace {

const Binary* AsOperator(const Expr& expr, BinaryOp op) {
  const auto* binary = expr.TryAs<Binary>();
  return binary != nullptr && binary->op() == op ? binary : nullptr;
}

class IndexSimplifier {
 public:
  explicit IndexSimplifier(Facts& facts) : facts_(facts) {}

  Node operator()(Node node) {
    if (const auto* binary = node.TryAs<Binary>()) {
      if (!binary->type().IsScalar(DType::kIndex)) return node;
      if (facts_.IsData(*binary) || facts_.HasEffects(*binary)) return node;
      Expr simpler = SimplifyOperator(*binary);
      return StructuralEqual(simpler, node) ? std::move(node)
                                            : std::move(simpler);
    }
    if (const auto* compare = node.TryAs<Compare>()) {
      if (compare->lanes() > 1 || facts_.HasEffects(*compare)) {
        return node;
      }
      const std::optional<bool> decided = facts_.Decide(*compare);
      return decided ? Bool(*decided) : std::move(node);
    }
    if (const auto* logical = node.TryAs<Logical>()) {
      if (!logical->lhs().Is<IntConst>() && !logical->rhs().Is<IntConst>()) {
        return node;
      }
      return (logical->op() == LogicalOp::kAnd ? And : Or)(logical->lhs(),
                                                           logical->rhs());
    }
    if (node.Is<If>() || node.Is<Conditional>()) {
      const std::optional<int64_t> known = AsInt(node.children()[0].As<Expr>());
      if (!known) return node;
      const Node& taken = node.children()[*known != 0 ? 1 : 2];
      const bool defines =
          taken.Is<Stmt>() && taken.info().exports && !taken.children().empty();
      return defines ? Scope(taken.As<Stmt>()) : taken;
    }
    return node;
  }

 private:
  Expr SimplifyOperator(const Binary& binary) {
    const Expr& a = binary.lhs();
    const Expr& b = binary.rhs();
    switch (binary.op()) {
      case BinaryOp::kMin:
      case BinaryOp::kMax: {
        const bool is_min = binary.op() == BinaryOp::kMin;
        if (facts_.ProveLessOrEqual(a, b)) return is_min ? a : b;
        if (facts_.ProveLessOrEqual(b, a)) return is_min ? b : a;
        return binary;
      }
      case BinaryOp::kFloorDiv:
      case BinaryOp::kFloorMod: {
        if (!facts_.ProveLess(Index(0), b)) return binary;
        auto [quotient, remainder] = Divide(a, b);
        return binary.op() == BinaryOp::kFloorDiv ? quotient : remainder;
      }
      case BinaryOp::kAdd:
      case BinaryOp::kSub:
      case BinaryOp::kMul:
        return Recombine(Polynomial::Of(binary)).ToExpr();
      default:
        return Arithmetic(binary.op(), a, b);
    }
  }

  // The floor quotient and remainder by a positive divisor. Whole multiples of
  // the divisor come out of both.
  std::pair<Expr, Expr> Divide(const Expr& dividend, const Expr& divisor) {
    const Polynomial whole = Polynomial::Of(dividend);
    const Polynomial by = Polynomial::Of(divisor);
    Expr multiple = Index(0);
    Expr rest = Index(whole.constant());
    for (const Polynomial::Term& term : whole.terms()) {
      const Polynomial part = Polynomial::OfTerm(term);
      if (const auto quotient = part.ExactlyDividedBy(by)) {
        multiple = std::move(multiple) + quotient->ToExpr();
      } else {
        rest = std::move(rest) + part.ToExpr();
      }
    }
    multiple = CanonicalDimension(multiple);
    rest = CanonicalDimension(rest);
    if (facts_.ProveInRange(rest, divisor)) return {multiple, rest};
    return {multiple + Quotient(rest, divisor), FloorMod(rest, divisor)};
  }

  // floordiv(floordiv(x, a), b) is floordiv(x, a * b).
  Expr Quotient(const Expr& dividend, const Expr& divisor) {
    const Binary* const inner = AsOperator(dividend, BinaryOp::kFloorDiv);
    if (inner == nullptr || !facts_.ProveLess(Index(0), inner->rhs())) {
      return FloorDiv(dividend, divisor);
    }
    return FloorDiv(inner->lhs(), CanonicalDimension(inner->rhs() * divisor));
  }

  // Writes a remainder as x - d * floordiv(x, d) wherever that cancels against
  // the quotient, innermost digits last, as in a subscript that was split.
  Polynomial Recombine(Polynomial sum) {
    for (size_t i = 0; i < sum.terms().size(); ++i) {
      std::optional<Polynomial> shorter = Cancel(sum, sum.terms()[i]);
      if (shorter) return Recombine(*std::move(shorter));
    }
    return sum;
  }

  std::optional<Polynomial> Cancel(const Polynomial& sum,
                                   const Polynomial::Term& term) {
    for (const Expr& atom : term.atoms) {
      const Binary* const remainder = AsOperator(atom, BinaryOp::kFloorMod);
      if (remainder == nullptr ||
          !facts_.ProveLess(Index(0), remainder->rhs())) {
        continue;
      }
      const auto scale =
          Polynomial::OfTerm(term).ExactlyDividedBy(Polynomial::Atom(atom));
      if (!scale) continue;
      const Expr quotient = Quotient(remainder->lhs(), remainder->rhs());
      const auto multiple =
          scale->Times(Polynomial::Of(quotient * remainder->rhs()));
      const auto change = scale->Times(Polynomial::Of(remainder->lhs() - atom));
      if (!multiple || !change) continue;
      const auto without = sum.Plus(*multiple, -1);
      if (without && without->terms().size() < sum.terms().size()) {
        return without->Plus(*change);
      }
    }
    return std::nullopt;
  }

  Facts& facts_;
};

}  // namespace

Stmt SimplifyIndices(Stmt root, Facts& facts) {
  IndexSimplifier simplifier(facts);
  return RewriteWithFacts(
             std::move(root), facts,
             [&](Node node) { return simplifier(std::move(node)); })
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
