// Pools of any spatial rank. Padding holds no values: it is skipped.

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ops/elements.h"
#include "ops/nn/window.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

absl::StatusOr<Window> PoolWindow(const OpCall& call) {
  const Expr kernel = call.Find("kernel");
  return Window::Of(call, kernel.As<Shape>().dims(), call.Flag("ceil_mode"));
}

std::vector<AttributeSpec> PoolAttributesAnd(std::vector<AttributeSpec> more) {
  more.insert(more.begin(), {{"kernel", AttributeKind::kInts},
                             {"ceil_mode", AttributeKind::kBool, Bool(false)}});
  return Window::AttributesAnd(std::move(more));
}

template <Domain kDomain>
absl::StatusOr<Type> InferPool(const OpCall& call) {
  WEFT_ASSIGN_OR_RETURN(const DType dtype, CommonDType(call, kDomain));
  WEFT_ASSIGN_OR_RETURN(const Window window, PoolWindow(call));
  const List<Expr> x = call.dims(0);
  return ResultType(dtype, window.ResultDims(x[0], window.Channel(x)));
}

Expr ReadTap(const Window& window, const Window::Taps& taps, List<Expr> indices,
             ReadElement read) {
  return read(
      0, window.Arrange(indices[0], window.Channel(indices), taps.positions));
}

Expr MaxPoolElement(const OpCall& call, List<Expr> indices, ReadElement read) {
  const Window window = *PoolWindow(call);
  const Window::Taps taps = window.TapsAt(indices);
  return Fold(BinaryOp::kMax, taps.axes, ReadTap(window, taps, indices, read),
              taps.inside);
}

Expr WideSum(const Window& window, List<Expr> indices, ReadElement read) {
  const Window::Taps taps = window.TapsAt(indices);
  return Fold(BinaryOp::kAdd, taps.axes,
              Widen(ReadTap(window, taps, indices, read)), taps.inside);
}

Expr SumPoolElement(const OpCall& call, List<Expr> indices, ReadElement read) {
  return CastTo(call.dtype(0), WideSum(*PoolWindow(call), indices, read));
}

// How many taps of one window lie in the operand, or also in its padding.
Expr CountTaps(const WindowAxis& axis, const Expr& window, bool with_padding) {
  if (with_padding ? !axis.may_overhang : !axis.may_leave_input()) {
    return axis.kernel;
  }
  const Expr start = axis.Position(window, Index(0));
  const Expr limit = axis.input + (with_padding ? axis.pad_after : 0);
  const Expr end = Min(CeilDiv(limit - start, axis.dilation), axis.kernel);
  if (with_padding) return end;
  return Max(end - Max(CeilDiv(0 - start, axis.dilation), 0), 0);
}

Expr AvgPoolElement(const OpCall& call, List<Expr> indices, ReadElement read) {
  const Window window = *PoolWindow(call);
  std::vector<Expr> counts;
  for (size_t d = 0; d < window.axes().size(); ++d) {
    counts.push_back(CountTaps(window.axes()[d], window.Spatial(indices)[d],
                               call.Flag("count_include_pad")));
  }
  const Expr sum = WideSum(window, indices, read);
  return CastTo(call.dtype(0), sum / CastTo(sum.dtype(), Product(counts)));
}

absl::StatusOr<Type> InferMaxPoolIndices(const OpCall& call) {
  WEFT_ASSIGN_OR_RETURN(const Type pooled, InferPool<Domain::kNumbers>(call));
  const List<Expr> dims = pooled.As<TensorType>().dims();
  if (!SameDimensions(call.dims(1), dims)) {
    return Refuse("the maxima must have the pool's shape, ", FormatDims(dims),
                  ", but have ", FormatDims(call.dims(1)));
  }
  return ResultType(DType::kI64, dims);
}

// The row-major position `flat` in `dims`, as a column-major one.
Expr ToColumnMajor(const Expr& flat, std::vector<Expr> dims) {
  std::vector<Expr> indices = SplitIndex(flat, dims);
  std::ranges::reverse(indices);
  std::ranges::reverse(dims);
  return FlatIndex(indices, dims);
}

// The first tap that holds the maximum has the least row-major position.
Expr MaxPoolIndicesElement(const OpCall& call, List<Expr> indices,
                           ReadElement read) {
  const Window window = *PoolWindow(call);
  const Window::Taps taps = window.TapsAt(indices);
  const List<Expr> x = call.dims(0);
  const List<Expr> extents = window.Spatial(x);
  const Expr none = Highest(DType::kIndex);

  const Expr first = WithLet("maximum", read(1, indices), [&](const Expr& max) {
    const Expr position =
        WithLet("x", ReadTap(window, taps, indices, read), [&](const Expr& x) {
          return Choose(Or(Eq(x, max), Ne(x, x)),
                        FlatIndex(taps.positions, extents), none);
        });
    return Fold(BinaryOp::kMin, taps.axes, position, taps.inside);
  });
  const Expr plane = (indices[0] * window.Channel(x)) + window.Channel(indices);
  return WithLet("first", first, [&](const Expr& flat) {
    const Expr within =
        call.Flag("column_major")
            ? ToColumnMajor(flat, {extents.begin(), extents.end()})
            : flat;
    return CastTo(DType::kI64,
                  Conditional(Eq(flat, none), Index(-1),
                              (plane * Product(extents)) + within));
  });
}

std::vector<Assert> PoolPreconditions(const OpCall& call) {
  return PoolWindow(call)->Preconditions();
}

const bool kRegistered = RegisterOps({
    {.name = "max_pool",
     .summary = "The greatest element of each window.",
     .pattern = OpPattern::kReduction,
     .operands = {{"x"}},
     .attributes = PoolAttributesAnd({}),
     .infer = InferPool<Domain::kNumbers>,
     .element = MaxPoolElement,
     .preconditions = PoolPreconditions},
    {.name = "max_pool_indices",
     .summary = "Where in x, flattened as [N, C, spatial...], max_pool first "
                "found each of its maxima.",
     .pattern = OpPattern::kReduction,
     .operands = {{"x"}, {"maxima"}},
     .attributes = PoolAttributesAnd(
         {{"column_major", AttributeKind::kBool, Bool(false)}}),
     .infer = InferMaxPoolIndices,
     .element = MaxPoolIndicesElement,
     .preconditions = PoolPreconditions},
    {.name = "sum_pool",
     .summary = "The sum of each window.",
     .pattern = OpPattern::kReduction,
     .operands = {{"x"}},
     .attributes = PoolAttributesAnd({}),
     .infer = InferPool<Domain::kNumbers>,
     .element = SumPoolElement,
     .preconditions = PoolPreconditions},
    {.name = "avg_pool",
     .summary = "The mean of each window.",
     .pattern = OpPattern::kReduction,
     .operands = {{"x"}},
     .attributes = PoolAttributesAnd(
         {{"count_include_pad", AttributeKind::kBool, Bool(false)}}),
     .infer = InferPool<Domain::kFloats>,
     .element = AvgPoolElement,
     .preconditions = PoolPreconditions},
});

}  // namespace
}  // namespace weft
