#include "transforms/schedule/cpu/tile/staged_epilogue.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/unroll.h"
#include "transforms/schedule/cpu/lanes_schedule.h"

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

// Whether this is the vector form of a stage's `x = f(x)` or `x = f(min(x,
// c))`.
bool AppliesFunctionInPlace(const Store& store) {
  const auto* function = store.value().TryAs<Unary>();
  if (function == nullptr || function->lanes() == 1 || !IsPolynomial(*function))
    return false;
  Expr argument = function->value();
  if (const auto* clamp = function->value().TryAs<Binary>()) {
    const auto* limit = clamp->rhs().TryAs<Broadcast>();
    if (limit != nullptr && limit->value().Is<FloatConst>())
      argument = clamp->lhs();
  }
  return StructuralEqual(argument, Load(store.buffer(), store.indices()));
}

// Whether the lanes run over the whole of the last axis, and each of `loops`
// over the whole of one of the axes just before it.
bool CoversLastAxes(const Store& store, const std::vector<For>& loops) {
  const List<Expr> indices = store.indices();
  const List<Expr> dims = DimsOf(store.buffer());
  const int lanes = store.value().lanes();
  if (indices.size() <= loops.size() || AsInt(dims.back()) != lanes ||
      !StructuralEqual(indices.back(), Ramp(Index(0), Index(1), lanes)))
    return false;
  const size_t first_axis = indices.size() - 1 - loops.size();
  return std::ranges::all_of(loops, [&](const For& loop) {
    size_t axis = 0;
    while (axis < indices.size() && !Uses(indices[axis], loop.var())) ++axis;
    return axis >= first_axis && axis < indices.size() &&
           indices[axis] == loop.var() && AsInt(loop.begin()) == 0 &&
           AsInt(loop.step()) == 1 && TripCount(loop).has_value() &&
           TripCount(loop) == AsInt(dims[axis]);
  });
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
    std::vector<For> loops;
    Stmt inner = scope.body();
    for (; inner.Is<For>(); inner = loops.back().body())
      loops.push_back(inner.As<For>());
    const auto* store = inner.TryAs<Store>();
    if (store == nullptr || !AppliesFunctionInPlace(*store) ||
        !CoversLastAxes(*store, loops))
      return scope;
    const Var& stage = store->buffer();
    const List<Expr> dims = DimsOf(stage);
    const size_t covered = loops.size() + 1;
    std::vector<Expr> first(store->indices().begin(),
                            store->indices().end() - covered);
    first.resize(dims.size(), Index(0));
    const Loop element = {IndexVar("element"), Product(dims.last(covered))};
    const Var flat =
        stage.WithType(TensorType(stage.dtype(), {element.extent}));
    const Store apply(
        flat, {element.var},
        Rewrite(
            store->value(),
            [&](const Load& /*held*/) { return Load(flat, {element.var}); },
            [](const Broadcast& limit) { return limit.value(); }));
    return Scope(Sequence({View(flat, stage, FlatIndex(first, dims)),
                           scheduler.VectorizeMarked(MarkedRun(
                               LoopNest({element}, apply), scheduler))}));
  });
}

}  // namespace weft
