#include "transforms/fuse/row_stage.h"

#include <algorithm>

#include "analysis/loops/contraction.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/structural.h"
#include "ir/walk.h"
#include "transforms/fuse/kernel_call.h"
#include "transforms/loop/primitives/strides.h"

namespace weft {
namespace {

// A block reads the whole matrix, which must stay in the cache for the next.
constexpr int64_t kMostThinExtent = 256;

std::optional<RowStage::Kind> KindOf(const KernelCall& call,
                                     const ElementNest& nest) {
  const auto& [loops, body] = nest;
  const Store& store = nest.store();
  const Expr& column = store.indices().back();
  std::vector<Reduce> reductions;
  Walk<Sharing::kDag>(
      body, [&](const Reduce& reduce) { reductions.push_back(reduce); });
  if (reductions.empty()) {
    if (column.Is<Var>() && StridesAlong(body, column.As<Var>()).scattered > 0)
      return std::nullopt;
    return RowStage::Kind::kMap;
  }
  const Reduce& reduce = reductions[0];
  if (reductions.size() > 1 || reduce.axes().size() != 1) return std::nullopt;
  const Axis& axis = reduce.axes()[0];
  if (!column.Is<Var>()) {
    if (StridesAlong(reduce.source(), axis.var()).scattered > 0)
      return std::nullopt;
    return RowStage::Kind::kStatistic;
  }
  const auto is_thin = [](const Expr& extent) {
    return AsInt(extent).value_or(INT64_MAX) <= kMostThinExtent;
  };
  const std::optional<Contraction> product = Contraction::Of(loops, reduce);
  if (!product || Uses(product->a.value, column.As<Var>()) ||
      Any(product->b.value,
          [&](const Load& load) { return call.IsConstant(load.buffer()); }) ||
      (!is_thin(axis.end()) && !is_thin(DimsOf(store.buffer()).back()))) {
    return std::nullopt;
  }
  return RowStage::Kind::kProduct;
}

bool ReadsOnlyAt(const RowStage& stage, const Var& operand, size_t axes) {
  return !Any(stage.body, [&](const Load& load) {
    return load.buffer() == operand &&
           !std::ranges::equal(load.indices().first(axes),
                               List<Expr>(stage.indices).first(axes),
                               StructuralEquality());
  });
}

}  // namespace

std::optional<RowStage> RowStage::Of(const Stmt& stmt, const Module& module) {
  const std::optional<KernelCall> call = KernelCall::Of(stmt, module);
  const std::optional<ElementNest> nest =
      call && call->checks.empty() ? ElementNest::Of(call->body) : std::nullopt;
  if (!nest || nest->store().buffer() != call->result) return std::nullopt;
  const List<Expr> indices = nest->store().indices();
  if (indices.size() < 2) return std::nullopt;
  // The loops must cover the result, and no more.
  auto loop = nest->loops.begin();
  for (size_t d = 0; d < indices.size(); ++d) {
    const Expr& extent = DimsOf(call->result)[d];
    if (AsInt(extent) == 1 && AsInt(indices[d]) == 0) continue;
    if (loop == nest->loops.end() || loop->var != indices[d] ||
        !SameDimension(loop->extent, extent))
      return std::nullopt;
    ++loop;
  }
  const std::optional<Kind> kind =
      loop == nest->loops.end() ? KindOf(*call, *nest) : std::nullopt;
  if (!kind) return std::nullopt;
  return RowStage{*kind,       call->result,
                  nest->loops, {indices.begin(), indices.end()},
                  nest->body,  call->literals};
}

bool RowStage::ReadsOwnRowOf(const Var& operand) const {
  const size_t axes = dims().size() - 1;
  return DimsOf(operand).size() == dims().size() &&
         SameDimensions(DimsOf(operand).first(axes), dims().first(axes)) &&
         ReadsOnlyAt(*this, operand, axes);
}

bool RowStage::ReadsOwnElementOf(const Var& operand) const {
  return kind == Kind::kMap && StructuralEqual(operand.type(), result.type()) &&
         ReadsOnlyAt(*this, operand, dims().size());
}

}  // namespace weft
