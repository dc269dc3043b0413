#include "transforms/schedule/cpu/winograd/convolution.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/walk.h"
#include "transforms/simplify/simplify_indices.h"

namespace weft {

std::vector<Expr> Convolution::Taps() const {
  std::vector<Expr> taps;
  taps.reserve(size_t{kTaps} * kTaps);
  for (int i = 0; i < kTaps * kTaps; ++i)
    taps.push_back(
        Substitute(weight, {{dy, Index(i / kTaps)}, {dx, Index(i % kTaps)}}));
  return taps;
}

std::optional<Convolution> MatchConvolution(const LoopNest& nest,
                                            Scheduler& scheduler) {
  const List<Stmt> body = StatementsOf(nest.body());
  const auto& reduce = body[0].As<Let>().value().As<Reduce>();
  const List<Axis> axes = reduce.axes();
  const auto* product = reduce.source().TryAs<Mul>();
  std::vector<Loop> loops = nest.loops();
  if (loops.size() == 3)
    loops.insert(loops.begin(), {IndexVar("image"), Index(1)});
  if (loops.size() != 4 || axes.size() != 3 || product == nullptr ||
      reduce.dtype() != DType::kF32 || reduce.condition() ||
      reduce.combiner().AsOperator() != BinaryOp::kAdd ||
      Contains<Checked>(nest.body()) ||
      std::ranges::any_of(
          axes, [](const Axis& axis) { return AsInt(axis.begin()) != 0; }) ||
      AsInt(axes[0].end()) != Convolution::kTaps ||
      AsInt(axes[1].end()) != Convolution::kTaps) {
    return std::nullopt;
  }
  Convolution conv = {loops[0],
                      loops[1],
                      loops[2],
                      loops[3],
                      {axes[2].var(), axes[2].end()},
                      axes[0].var(),
                      axes[1].var(),
                      Expr(),
                      product->rhs(),
                      body[0].As<Let>(),
                      Sequence(body.subspan(1))};
  conv.sample =
      Substitute(product->lhs(), {{conv.dy, Index(0)}, {conv.dx, Index(0)}});
  const Expr slid = Substitute(
      conv.sample,
      {{conv.y.var, conv.y.var + conv.dy}, {conv.x.var, conv.x.var + conv.dx}});
  const auto simplified = [&](const Expr& sample) {
    const Facts::Scope scope(scheduler.facts());
    for (const Loop& loop : loops)
      scheduler.facts().LearnRange(loop.var, Index(0), loop.extent);
    for (const Axis& axis : axes)
      scheduler.facts().LearnRange(axis.var(), Index(0), axis.end());
    return SimplifyIndices(Evaluate(sample), scheduler.facts());
  };
  const auto* load = conv.weight.TryAs<Load>();
  const auto is_of_weights = [&](const Expr& index) {
    return index == conv.output.var || index == conv.input.var ||
           index == conv.dy || index == conv.dx;
  };
  if (load == nullptr || load->predicate() ||
      !scheduler.IsConstant(load->buffer()) ||
      !std::ranges::all_of(load->indices(), is_of_weights) ||
      Uses(conv.sample, conv.output.var) ||
      Any(nest.body(),
          [](const Load& read) {
            return read.buffer().As<Var>().is_mutable();
          }) ||
      !StructuralEqual(simplified(slid), simplified(product->lhs()))) {
    return std::nullopt;
  }
  return conv;
}

}  // namespace weft
