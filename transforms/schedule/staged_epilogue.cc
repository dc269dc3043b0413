#include "transforms/schedule/staged_epilogue.h"

#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/unroll.h"
#include "transforms/schedule/lanes_schedule.h"

namespace weft {
namespace {

constexpr int kMostNodes = 512;
constexpr size_t kMostStages = 3;

bool IsSmall(const Node& tree) {
  int nodes = 0;
  return Walk(tree, [&](const Expr& /*expr*/) {
    return ++nodes > kMostNodes ? WalkStep::kStop : WalkStep::kContinue;
  });
}

// `last`, with the values of `lets` in place of their variables. Null if they
// are not all lets, or if it grows too large.
template <class T>
T WithLetsInlined(List<Stmt> lets, T last) {
  for (size_t i = lets.size(); i-- > 0;) {
    const auto* let = lets[i].TryAs<Let>();
    if (let == nullptr) return {};
    last = Substitute(std::move(last), let->var(), let->value());
    if (!IsSmall(last)) return {};
  }
  return last;
}

}  // namespace

Stmt StageFunctions(const Stmt& epilogue, const Scheduler& scheduler) {
  if (!scheduler.is_generated() || !HasPolynomial(epilogue, scheduler))
    return epilogue;
  const Stmt flat = Rewrite(epilogue, [](Block block) -> Expr {
    Expr inlined = WithLetsInlined(StatementsOf(block.body()), block.result());
    return inlined ? inlined : block;
  });
  const List<Stmt> stmts = StatementsOf(flat);
  const Stmt store =
      WithLetsInlined(stmts.first(stmts.size() - 1), stmts.back());
  // A stage is evaluated even where a lazy test would have skipped it.
  if (!store || !store.Is<Store>() || Any(store, [&](const Expr& expr) {
        return expr.Is<Block>() || expr.Is<Conditional>() ||
               expr.Is<Logical>() || expr.Is<Checked>() ||
               (expr.Is<Load>() &&
                expr.As<Load>().buffer() == store.As<Store>().buffer());
      }))
    return epilogue;

  std::vector<Stmt> staged;
  std::vector<std::pair<Unary, Load>> stages;
  const Stmt rest = Rewrite(store, [&](Unary unary) -> Expr {
    for (const auto& [function, result] : stages) {
      if (StructuralEqual(function, unary)) return result;
    }
    if (!IsPolynomial(unary) || stages.size() == kMostStages) return unary;
    const Var stage("stage", TensorType(unary.dtype(), {}), VarKind::kMutable);
    const Load held(stage, {});
    // The back end must still see a clamp of the argument.
    const auto* clamp = unary.value().TryAs<Binary>();
    const bool is_clamped =
        clamp != nullptr && clamp->rhs().Is<FloatConst>() &&
        (clamp->op() == BinaryOp::kMin || clamp->op() == BinaryOp::kMax);
    const Expr argument =
        is_clamped ? Expr(Binary(clamp->op(), held, clamp->rhs())) : Expr(held);
    staged.insert(
        staged.end(),
        {Alloc(stage),
         Scope(Store(stage, {}, is_clamped ? clamp->lhs() : unary.value())),
         Scope(Store(stage, {}, Unary(unary.op(), argument)))});
    return stages.emplace_back(std::move(unary), held).second;
  });
  return Sequence({Sequence(staged), rest});
}

Stmt WidenStagedFunctions(Stmt tiled, const Scheduler& scheduler) {
  return Rewrite(std::move(tiled), [&](Scope scope) -> Stmt {
    Stmt inner = scope.body();
    std::vector<Replacement> corner;
    int64_t vectors = 1;
    for (; inner.Is<For>(); inner = inner.As<For>().body()) {
      corner.emplace_back(inner.As<For>().var(), Index(0));
      vectors *= TripCount(inner.As<For>()).value_or(0);
    }
    const auto* store = inner.TryAs<Store>();
    const auto* unary =
        store != nullptr ? store->value().TryAs<Unary>() : nullptr;
    if (unary == nullptr || vectors == 0 || unary->lanes() == 1 ||
        !IsPolynomial(*unary) || !Uses(*unary, store->buffer()))
      return scope;
    const Var& stage = store->buffer();
    std::vector<Expr> first;
    for (const Expr& index : store->indices())
      first.push_back(index.lanes() > 1 ? Index(0) : Substitute(index, corner));
    const Loop element = {IndexVar("element"), Index(vectors * unary->lanes())};
    const Var flat =
        stage.WithType(TensorType(stage.dtype(), {element.extent}));
    const Store apply(
        flat, {element.var},
        Rewrite(
            Expr(*unary),
            [&](const Load& /*held*/) { return Load(flat, {element.var}); },
            [](const Broadcast& limit) { return limit.value(); }));
    return Scope(Sequence({View(flat, stage, FlatIndex(first, DimsOf(stage))),
                           scheduler.VectorizeMarked(MarkedRun(
                               LoopNest({element}, apply), scheduler))}));
  });
}

}  // namespace weft
