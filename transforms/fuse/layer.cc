#include "transforms/fuse/layer.h"

#include <algorithm>
#include <utility>

#include "analysis/facts.h"
#include "analysis/loops/reduction_nest.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/schedule/cpu/winograd/convolution.h"
#include "transforms/simplify/simplify_indices.h"

namespace weft {
namespace {

// Gives each of the nests that share an outer loop a copy of it.
bool AppendNests(const Stmt& body, std::vector<Loop> around,
                 std::vector<ElementNest>& nests) {
  return std::ranges::all_of(StatementsOf(body), [&](const Stmt& stmt) {
    if (std::optional<ElementNest> nest = ElementNest::Of(stmt)) {
      nest->loops.insert(nest->loops.begin(), around.begin(), around.end());
      nests.push_back(*std::move(nest));
      return true;
    }
    const auto* loop = stmt.TryAs<For>();
    return loop != nullptr && around.empty() && AsInt(loop->begin()) == 0 &&
           AsInt(loop->step()) == 1 &&
           AppendNests(loop->body(),
                       {{loop->var(), loop->end(), ForKind::kParallel}}, nests);
  });
}

// Finds the loops over the images and the lines, which must be the outermost.
bool FindLines(const ElementNest& nest, Layer& layer) {
  const List<Expr> at = nest.store().indices();
  List<Loop> loops = nest.loops;
  layer.image = {IndexVar("image"), Index(1), ForKind::kParallel};
  if (layer.line_axis() > 0 && AsInt(layer.dims()[0]) != 1) {
    if (loops.empty() || at[0] != loops[0].var ||
        !SameDimension(loops[0].extent, layer.dims()[0]))
      return false;
    layer.image = loops[0];
    loops.remove_prefix(1);
  }
  if (loops.size() < 2) return false;
  layer.line = loops[0];
  layer.inner.assign(loops.begin() + 1, loops.end());
  const std::optional<int64_t> margin =
      AsInt(CanonicalDimension(at[layer.line_axis()] - layer.line.var));
  layer.margin = margin.value_or(0);
  return margin.has_value();
}

}  // namespace

std::optional<Layer> Layer::Of(const Stmt& stmt, const Module& module,
                               const PassContext& context) {
  std::optional<KernelCall> call = KernelCall::Of(stmt, module);
  if (!call || call->constants.empty() || !Contains<Reduce>(call->body) ||
      DimsOf(call->result).size() < 2 || StatementsOf(call->body).empty())
    return std::nullopt;
  const List<Stmt> stmts = StatementsOf(call->body);
  const std::optional<ElementNest> nest = ElementNest::Of(stmts[0]);
  Layer layer;
  layer.call = *call;
  layer.padding = Sequence(stmts.subspan(1));
  if (!nest || !FindLines(*nest, layer) || Contains<Load>(layer.padding) ||
      !AppendNests(layer.padding, {}, layer.borders))
    return std::nullopt;

  Facts facts;
  for (const Loop& loop : nest->loops)
    facts.LearnRange(loop.var, Index(0), loop.extent);
  layer.body = SimplifyIndices(nest->body, facts);
  const std::optional<ReductionNest> sum =
      ReductionNest::Of(nest->loops, nest->body);
  if (!sum || !sum->contraction || sum->reduce.condition() ||
      Contains<Conditional>(layer.body))
    return std::nullopt;
  const auto* input = sum->contraction->a.value.TryAs<Load>();
  const auto* weights = sum->contraction->b.value.TryAs<Load>();
  const auto is_constant = [&](const Expr& buffer) {
    return call->IsConstant(buffer);
  };
  // Winograd's method has blocks of its own.
  if (input == nullptr || weights == nullptr ||
      !is_constant(weights->buffer()) || !IsFloat(weights->dtype()) ||
      ChooseWinograd(*sum, is_constant, facts, context))
    return std::nullopt;
  const std::optional<int64_t> count =
      AsInt(Product(DimsOf(weights->buffer())));
  if (!count) return std::nullopt;
  layer.input = input->buffer();
  layer.weight_bytes = *count * ByteWidth(weights->dtype());
  return layer;
}

Expr Layer::LineSize() const {
  return Product(dims().subspan(line_axis() + 1));
}

std::optional<Reach> Layer::ReachInto(const Expr& operand) const {
  if (DimsOf(operand).size() != dims().size() ||
      (line_axis() > 0 && !SameDimension(DimsOf(operand)[0], image.extent)))
    return std::nullopt;
  Facts facts;
  Walk(body, [&](const Axis& axis) {
    facts.LearnRange(axis.var(), axis.begin(), axis.end());
  });
  std::optional<Reach> reach;
  const bool is_refused = Any(body, [&](const Load& load) {
    if (load.buffer() != operand) return false;
    const Expr& at = load.indices()[line_axis()];
    const Expr start = Substitute(at, line.var, Index(0));
    const std::optional<int64_t> stride =
        AsInt(CanonicalDimension(Substitute(at, line.var, Index(1)) - start));
    const Interval offsets = facts.Bounds(start);
    if (reach || stride < 1 || offsets.min < 0 || offsets.max > INT16_MAX ||
        !SameDimension(at, (line.var * *stride) + start) ||
        (AsInt(image.extent) != 1 && load.indices()[0] != image.var))
      return true;
    reach = {*stride, offsets.min, offsets.max - offsets.min + 1};
    return false;
  });
  return is_refused ? std::nullopt : reach;
}

}  // namespace weft
