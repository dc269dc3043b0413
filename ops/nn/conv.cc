// Convolution of any spatial rank. The weights are [outputs, inputs / groups,
// kernel...] in either layout of the input.

#include <optional>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/text/printer.h"
#include "ops/elements.h"
#include "ops/nn/window.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

std::optional<Polynomial> OutputsPerGroup(const OpCall& call) {
  return Polynomial::Of(call.dims(1)[0])
      .ExactlyDividedBy(Polynomial(call.Int("groups")));
}

absl::StatusOr<Type> InferConv(const OpCall& call) {
  WEFT_ASSIGN_OR_RETURN(const DType dtype, ProductDType(call));
  const List<Expr> x = call.dims(0);
  const List<Expr> w = call.dims(1);
  if (w.size() < 3) {
    return Refuse("the weights ", FormatDims(w),
                  " need an output, an input and a kernel axis");
  }
  WEFT_ASSIGN_OR_RETURN(const Window window, Window::Of(call, w.subspan(2)));
  const int64_t groups = call.Int("groups");
  if (groups < 1) return Refuse("groups must be positive, but is ", groups);
  if (!OutputsPerGroup(call)) {
    return Refuse("cannot divide ", Print(w[0]), " output channels into ",
                  groups, " groups");
  }
  WEFT_RETURN_IF_ERROR(CheckSameDimension(
      window.Channel(x), w[1] * groups,
      "the channels that the input has and that the weights expect"));
  return ResultType(dtype, window.ResultDims(x[0], w[0]));
}

Expr ConvElement(const OpCall& call, List<Expr> indices, ReadElement read) {
  const List<Expr> w = call.dims(1);
  const Window window = *Window::Of(call, w.subspan(2));
  Window::Taps taps = window.TapsAt(indices);
  const Expr& output = window.Channel(indices);
  const Axis input = AxisOver("c", w[1]);

  Expr channel = input.var();
  if (call.Int("groups") > 1) {
    const Expr group = FloorDiv(output, OutputsPerGroup(call)->ToExpr());
    channel = (group * w[1]) + channel;
  }
  Expr sample = Factor(
      call, read(0, window.Arrange(indices[0], channel, taps.positions)));
  if (taps.inside) {
    sample = Conditional(taps.inside, sample, Number(sample.type(), 0));
  }

  std::vector<Expr> in_weights = {output, input.var()};
  for (const Axis& tap : taps.axes) in_weights.push_back(tap.var());
  const Expr weight = Factor(call, read(1, in_weights));

  // Channels come last, as they are contiguous in the layout that is fast.
  taps.axes.push_back(input);
  return CastTo(*ProductDType(call),
                Fold(BinaryOp::kAdd, taps.axes, Mul(sample, weight)));
}

std::vector<Assert> ConvPreconditions(const OpCall& call) {
  return Window::Of(call, call.dims(1).subspan(2))->Preconditions();
}

const bool kRegistered = RegisterOps({
    {.name = "conv",
     .summary = "Cross-correlates [N, C, spatial...], or [N, spatial..., C], "
                "with [O, C / groups, kernel...].",
     .pattern = OpPattern::kReduction,
     .operands = {{"x"}, {"w"}},
     .attributes = Window::AttributesAnd(
         {{"groups", AttributeKind::kInt, Index(1)},
          {.name = "to", .kind = AttributeKind::kType, .optional = true}}),
     .infer = InferConv,
     .element = ConvElement,
     .preconditions = ConvPreconditions},
});

}  // namespace
}  // namespace weft
