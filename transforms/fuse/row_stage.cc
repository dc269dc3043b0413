#include "transforms/fuse/row_stage.h"

#include <algorithm>

#include "analysis/loops/contraction.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/graph/outline.h"
#include "transforms/loop/primitives/strides.h"

namespace weft {
namespace {

// A block reads the whole matrix, which must stay in the cache for the next.
constexpr int64_t kMostThinExtent = 256;

std::optional<RowStage::Kind> KindOf(const Function& kernel,
                                     const std::vector<Loop>& loops,
                                     const Stmt& body, const Store& store) {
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
          [&](const Load& load) {
            return IsConstantParameter(kernel, load.buffer());
          }) ||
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
  const auto* call =
      stmt.Is<Let>() ? stmt.As<Let>().value().TryAs<Call>() : nullptr;
  if (call == nullptr || !call->callee().Is<Global>()) return std::nullopt;
  const Function& kernel = *module.Find(call->callee().As<Global>().name());
  // A kernel that can fail keeps its own place in the source, and in the order.
  if (!kernel.is_kernel() || !IsGenerated(kernel) || call->args().empty() ||
      AsCallOf(call->args().back(), "empty") == nullptr ||
      Contains<Checked>(kernel) || Contains<Call>(kernel) ||
      !StructuralEqual(stmt.As<Let>().var().type(),
                       call->args().back().type())) {
    return std::nullopt;
  }
  Stmt body = kernel.body();
  std::vector<For> loops;
  for (; body.Is<For>(); body = loops.back().body())
    loops.push_back(body.As<For>());
  const List<Stmt> stmts = StatementsOf(body);
  const auto* store = stmts.empty() ? nullptr : stmts.back().TryAs<Store>();
  if (store == nullptr || store->buffer() != kernel.params().back() ||
      store->indices().size() < 2 || store->predicate() ||
      !std::all_of(stmts.begin(), stmts.end() - 1,
                   [](const Stmt& each) { return each.Is<Let>(); }) ||
      Any(body, [&](const Load& load) {
        return load.buffer().As<Var>().is_mutable();
      })) {
    return std::nullopt;
  }
  // The loops must cover the result, and no more.
  auto loop = loops.begin();
  for (size_t d = 0; d < store->indices().size(); ++d) {
    const Expr& extent = DimsOf(store->buffer())[d];
    if (AsInt(extent) == 1 && AsInt(store->indices()[d]) == 0) continue;
    if (loop == loops.end() || loop->var() != store->indices()[d] ||
        AsInt(loop->begin()) != 0 || AsInt(loop->step()) != 1 ||
        !SameDimension(loop->end(), extent))
      return std::nullopt;
    ++loop;
  }
  if (loop != loops.end()) return std::nullopt;
  std::vector<Loop> own_loops;
  for (const For& each : loops)
    own_loops.push_back({each.var(), each.end(), ForKind::kParallel});
  const std::optional<Kind> kind = KindOf(kernel, own_loops, body, *store);
  if (!kind) return std::nullopt;

  RowStage stage = {*kind, stmt.As<Let>().var(), {}, {}, {}, {}};
  std::vector<Expr> args(call->args().begin(), call->args().end());
  args.back() = stage.result;
  for (Expr& arg : args) {
    if (arg.Is<Var>() || !arg.type().Is<TensorType>()) continue;
    arg = stage.literals.emplace_back(Var("operand", arg.type()), arg).first;
  }
  std::optional<std::vector<Replacement>> replacements =
      BindParameters(kernel, args);
  if (!replacements) return std::nullopt;
  for (const Loop& each : own_loops) {
    stage.loops.push_back(
        {each.var.Fresh(), Substitute(each.extent, *replacements), each.kind});
    replacements->emplace_back(each.var, stage.loops.back().var);
  }
  stage.body = Instantiate(body, *replacements);
  const List<Expr> indices =
      StatementsOf(stage.body).back().As<Store>().indices();
  stage.indices.assign(indices.begin(), indices.end());
  return stage;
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
