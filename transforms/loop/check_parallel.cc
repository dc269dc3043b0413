#include "transforms/loop/check_parallel.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/walk.h"

namespace weft {
namespace {

// Iteration `i` stays within `stride` elements from `base + i * stride` on.
// Both are the same in all iterations.
struct Slice {
  Expr base;
  Expr stride;
};

// A symbolic stride, as in `a[i * m + j]`, is beyond the affine analysis.
std::optional<Slice> SliceOf(const Access& access, const Var& loop,
                             Facts& facts) {
  const auto varies = [&](const Expr& expr) {
    return std::ranges::any_of(access.path, [&](const Enclosure& around) {
      return around.var && Uses(expr, around.var);
    });
  };
  const Polynomial first =
      Polynomial::Of(access.position ? access.position : access.buffer_offset);
  Slice slice = {Index(0), Index(0)};
  Expr rest = Index(first.constant());
  for (const Polynomial::Term& term : first.terms()) {
    const Polynomial whole = Polynomial::OfTerm(term);
    const std::optional<Polynomial> step =
        whole.ExactlyDividedBy(Polynomial::Atom(loop));
    if (step && !varies(step->ToExpr())) {
      slice.stride = std::move(slice.stride) + step->ToExpr();
    } else {
      Expr& sum = varies(whole.ToExpr()) ? rest : slice.base;
      sum = std::move(sum) + whole.ToExpr();
    }
  }
  const Facts::Scope scope(facts);
  for (const Enclosure& around : access.path) {
    if (around.first) {
      facts.LearnRange(around.var, around.first, around.last + 1);
    } else if (around.holds) {
      facts.Assume(around.holds);
    }
  }
  const Expr count = access.position ? Index(1) : access.buffer_size;
  if (!facts.ProveLessOrEqual(Index(0), rest) ||
      !facts.ProveLessOrEqual(rest + count, slice.stride))
    return std::nullopt;
  return slice;
}

bool KeepToTheirSlices(const Conflict& conflict, const Var& loop,
                       Facts& facts) {
  const std::optional<Slice> source = SliceOf(conflict.source(), loop, facts);
  const std::optional<Slice> sink = SliceOf(conflict.sink(), loop, facts);
  return source && sink && SameDimension(source->base, sink->base) &&
         SameDimension(source->stride, sink->stride);
}

// A fused loop's variable is divided by a symbol, which is beyond the affine
// analysis too. This tells it that a quotient and a remainder fix the dividend.
Expr DigitsFixDividends(const Conflict& conflict) {
  const auto differs = [&](const Expr& x) { return Ne(x, conflict.AtSink(x)); };
  Expr known = Bool(true);
  Walk<Sharing::kDag>(
      Shape(conflict.source().indices), [&](const Binary& rest) {
        if (rest.op() != BinaryOp::kFloorMod || rest.rhs().Is<IntConst>() ||
            rest.dtype() != DType::kIndex)
          return;
        const Expr quotient =
            Binary(BinaryOp::kFloorDiv, rest.lhs(), rest.rhs());
        known = And(std::move(known),
                    Or(Or(Eq(rest.rhs(), 0), differs(rest.rhs())),
                       Or(Or(differs(quotient), differs(rest)),
                          Eq(rest.lhs(), conflict.AtSink(rest.lhs())))));
      });
  return known;
}

}  // namespace

Obstacle AgainstPromise(const For& loop, Site& site) {
  const Var& var = loop.var();
  return Legality(loop, 1, site).Find([&](const Conflict& conflict) {
    // Of several asserts that fail, any one may be reported.
    const bool is_harmless = conflict.source().node.Is<Assert>() ||
                             conflict.NeedsSameIteration(var) ||
                             KeepToTheirSlices(conflict, var, site.facts());
    return is_harmless ? Expr()
                       : And(Lt(var, conflict.AtSink(var)),
                             DigitsFixDividends(conflict));
  });
}

Stmt CheckParallel(const Stmt& body, Site& site) {
  return site.MapStatements(body, [&](Stmt stmt) {
    if (stmt.Is<For>() && stmt.As<For>().is_independent()) {
      For loop = stmt.As<For>();
      if (const Obstacle obstacle = AgainstPromise(loop, site)) {
        site.Remark(loop,
                    "runs in order, since it is not proved to be independent: ",
                    *obstacle);
        loop.set_for_kind(ForKind::kSerial);
        stmt = std::move(loop);
      }
    }
    return site.MapBodies(
        stmt, [&](const Stmt& inner) { return CheckParallel(inner, site); });
  });
}

}  // namespace weft
