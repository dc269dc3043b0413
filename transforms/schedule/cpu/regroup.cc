#include "transforms/schedule/cpu/regroup.h"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "ops/elements.h"
#include "transforms/loop/primitives/accumulation.h"
#include "transforms/loop/primitives/strides.h"
#include "transforms/schedule/cpu/tile/chooser.h"

namespace weft {
namespace {

ReductionNest Regrouped(const ReductionNest& nest) {
  const Contraction& product = *nest.contraction;
  std::vector<Axis> axes;
  for (const Loop& loop : product.reduction)
    axes.emplace_back(loop.var, Index(0), loop.extent);
  const auto sum_from = [&](const Expr& init) {
    return Reduce(init, nest.reduce.combiner(), axes,
                  Mul(product.a.value, product.b.value));
  };
  if (product.scales.empty())
    return {nest.loops, nest.result, sum_from(nest.reduce.init()),
            nest.epilogue};
  const Var unscaled("unscaled", nest.result.type());
  return {nest.loops, unscaled,
          sum_from(IdentityOf(BinaryOp::kAdd, product.accumulator)),
          Sequence({Let(nest.result,
                        Add(nest.reduce.init(), product.Scaled(unscaled))),
                    nest.epilogue})};
}

// Infinite where a product of the first factors underflows, and otherwise 0.
Expr InfiniteOnUnderflow(List<Expr> factors) {
  const Type type = factors[0].type();
  const double least = type.dtype() == DType::kF32
                           ? std::numeric_limits<float>::min()
                           : std::numeric_limits<double>::min();
  Expr product = factors[0];
  Expr underflows = Bool(false);
  for (const Expr& factor : factors.subspan(1)) {
    const Expr nonzero = And(Ne(product, 0), Ne(factor, 0));
    product = Mul(product, factor);
    underflows =
        Or(std::move(underflows), And(nonzero, Lt(Abs(product), least)));
  }
  return Select(underflows, Highest(type.dtype()), Number(type, 0));
}

// The terms whose sums bound the factors.
std::vector<Expr> SquaresOf(const Contraction& product) {
  std::vector<Expr> squares;
  const auto add = [&](const Expr& factor) {
    squares.push_back(
        WithLet("factor", factor, [](const Expr& x) { return x * x; }));
  };
  for (const Contraction::Operand* operand : {&product.a, &product.b}) {
    if (!product.is_regrouped) {
      add(operand->value);
      continue;
    }
    std::ranges::for_each(operand->factors, add);
    if (operand->factors.size() > 1)
      squares.push_back(InfiniteOnUnderflow(operand->factors));
  }
  for (const Contraction::Scale& scale : product.scales)
    add(scale.op == BinaryOp::kDiv ? 1 / scale.value : scale.value);
  return squares;
}

// No element of a factor exceeds the root of the sum of their squares. So this
// stores in `bound` more than any product of factors or sum of terms can be.
Stmt ComputeBound(const ReductionNest& nest, const Var& bound,
                  absl::FunctionRef<Stmt(const ReductionNest&)> schedule) {
  const Contraction& product = *nest.contraction;
  std::vector<Loop> loops = nest.loops;
  Expr terms = Index(1);
  for (const Loop& loop : product.reduction) {
    loops.push_back(loop);
    terms = std::move(terms) * loop.extent;
  }
  std::vector<Stmt> stmts = {Store(bound, {}, CastTo(bound.dtype(), terms))};
  const auto multiply_by_root = [&](const Expr& sum) {
    return Store(bound, {}, Load(bound, {}) * Unary(UnaryOp::kSqrt, sum + 1));
  };
  for (const Expr& square : SquaresOf(product)) {
    // The axes along which the factor is consecutive go innermost.
    std::vector<Axis> axes;
    for (const bool is_inner : {false, true}) {
      for (const Loop& loop : loops) {
        if (Uses(square, loop.var) &&
            (StridesAlong(square, loop.var).consecutive > 0) == is_inner)
          axes.emplace_back(loop.var, Index(0), loop.extent);
      }
    }
    const Var sum("squares", square.type());
    stmts.push_back(
        axes.empty()
            ? Stmt(multiply_by_root(square))
            : Scope(schedule(
                  {{},
                   sum,
                   Instantiate(Fold(BinaryOp::kAdd, axes, square)).As<Reduce>(),
                   multiply_by_root(sum)})));
  }
  return Sequence(stmts);
}

}  // namespace

Stmt ScheduleRegrouped(const ReductionNest& nest, Scheduler& scheduler,
                       absl::FunctionRef<Stmt(const ReductionNest&)> schedule) {
  if (!nest.contraction || Contains<Checked>(nest.reduce)) return {};
  const Contraction& product = *nest.contraction;
  const DType dtype = product.accumulator;
  if ((product.scales.empty() && !product.is_regrouped) ||
      (IsFloat(dtype) &&
       (scheduler.context().strict_fp || BitWidth(dtype) < 32)) ||
      std::min(EstimateTrips(product.rows, kTypicalExtent),
               EstimateTrips(product.columns, kTypicalExtent)) <
          kLeastRowsToCopy)
    return {};

  // Without a term, the source reads no factor at all.
  Expr has_terms = Bool(true);
  for (const List<Loop> loops :
       {List<Loop>(nest.loops), List<Loop>(product.reduction)}) {
    for (const Loop& loop : loops)
      has_terms = And(std::move(has_terms), Gt(loop.extent, 0));
  }
  // Integers wrap, so every grouping gives the same bits.
  if (!IsFloat(dtype)) {
    const Stmt regrouped = schedule(Regrouped(nest));
    return AsInt(has_terms) == 1
               ? regrouped
               : If(has_terms, regrouped,
                    LoopNest(nest.loops, nest.Body()).Build());
  }
  const Var bound("bound", TensorType(dtype, {}), VarKind::kMutable);
  const Stmt test = ComputeBound(nest, bound, schedule);
  const double most = dtype == DType::kF32 ? std::numeric_limits<float>::max()
                                           : std::numeric_limits<double>::max();
  const Stmt regrouped = schedule(Regrouped(nest));
  return Sequence(
      {Alloc(bound),
       AsInt(has_terms) == 1
           ? test
           : If(has_terms, test, Store(bound, {}, Highest(dtype))),
       If(Lt(Load(bound, {}), most / 4), regrouped, schedule(nest))});
}

}  // namespace weft
