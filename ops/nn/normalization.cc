// Ops that normalise: softmax, batch norm and local response normalisation.

#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/type_inference.h"
#include "ops/elements.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

absl::StatusOr<Type> InferAlongAxis(const OpCall& call) {
  WEFT_RETURN_IF_ERROR(CheckDomain(call.dtype(0), Domain::kFloats));
  WEFT_RETURN_IF_ERROR(
      ResolveAxis(call.Int("axis"), call.dims(0).size()).status());
  return ResultType(call.dtype(0), call.dims(0));
}

Expr ReduceAlongAxis(std::string_view op, const OpCall& call, const Expr& x) {
  const auto axis =
      static_cast<int64_t>(*ResolveAxis(call.Int("axis"), call.dims(0).size()));
  return CallOp(op, {x},
                {{"axes", Shape::Of({axis})}, {"keep_dims", Bool(true)}});
}

// The operand less its maximum, so that no exponential overflows.
Expr Shifted(const OpCall& call) {
  const Expr x = CastTensor(WorkingDType(call.dtype(0)), call.args()[0]);
  return CallOp("sub", {x, ReduceAlongAxis("reduce_max", call, x)});
}

// The clamp changes no result, and makes the exponential cheaper.
Expr Powers(const Expr& shifted) {
  return CallOp("exp",
                {CallOp("min", {shifted, ScalarTensor(shifted.dtype(), 1)})});
}

Expr ComposeSoftmax(const OpCall& call) {
  const Expr powers = Powers(Shifted(call));
  const Expr total = ReduceAlongAxis("reduce_sum", call, powers);
  // The sum is at least 1, so its reciprocal is safe, and saves divisions.
  return CastTensor(call.dtype(0),
                    CallOp("mul", {powers, CallOp("reciprocal", {total})}));
}

Expr ComposeLogSoftmax(const OpCall& call) {
  const Expr shifted = Shifted(call);
  const Expr total = ReduceAlongAxis("reduce_sum", call, Powers(shifted));
  return CastTensor(call.dtype(0),
                    CallOp("sub", {shifted, CallOp("log", {total})}));
}

absl::StatusOr<Type> InferBatchNorm(const OpCall& call) {
  const List<Expr> x = call.dims(0);
  if (x.size() < 2) {
    return Refuse("the input ", FormatDims(x),
                  " needs a batch and a channel axis");
  }
  for (size_t arg = 0; arg < call.args().size(); ++arg) {
    WEFT_RETURN_IF_ERROR(CheckDomain(call.dtype(arg), Domain::kFloats));
    if (arg > 0 && !SameDimensions(call.dims(arg), {x[1]})) {
      return Refuse("the ", call.op().operands[arg].name,
                    " must have a value for each channel, ", FormatDims({x[1]}),
                    ", but has the shape ", FormatDims(call.dims(arg)));
    }
  }
  return ResultType(call.dtype(0), x);
}

// x * s + t, where s and t are per channel: a form that folds into the weights
// and the bias of a convolution.
Expr ComposeBatchNorm(const OpCall& call) {
  const DType dtype = WorkingDType(call.dtype(0));
  const auto operand = [&](size_t arg) {
    return CastTensor(dtype, call.args()[arg]);
  };
  std::vector<Expr> channel_dims(call.dims(0).size() - 1, Index(1));
  channel_dims[0] = call.dims(0)[1];
  const auto per_channel = [&](const Expr& values) {
    return CallOp("reshape", {values, Shape(channel_dims)});
  };
  const Expr epsilon = ScalarTensor(dtype, call.Float("epsilon"));
  const Expr deviation = CallOp("sqrt", {CallOp("add", {operand(4), epsilon})});
  const Expr s = CallOp("div", {operand(1), deviation});
  const Expr t = CallOp("sub", {operand(2), CallOp("mul", {operand(3), s})});
  const Expr scaled = CallOp("mul", {operand(0), per_channel(s)});
  return CastTensor(call.dtype(0), CallOp("add", {scaled, per_channel(t)}));
}

absl::StatusOr<Type> InferLrn(const OpCall& call) {
  const int64_t size = call.Int("size");
  if (size < 1 || size > kMaxWindowAttribute) {
    return Refuse("size must be from 1 to ", kMaxWindowAttribute, ", but is ",
                  size);
  }
  return InferAlongAxis(call);
}

Expr LrnElement(const OpCall& call, List<Expr> indices, ReadElement read) {
  const size_t axis = *ResolveAxis(call.Int("axis"), indices.size());
  const int64_t size = call.Int("size");
  const Axis k = AxisOver("k", Index(size));
  std::vector<Expr> neighbour(indices.begin(), indices.end());
  neighbour[axis] = indices[axis] + k.var() - ((size - 1) / 2);

  const Expr square = WithLet("x", Widen(read(0, neighbour)),
                              [](const Expr& x) { return x * x; });
  const Expr sum = Fold(BinaryOp::kAdd, {k}, square,
                        InRange(neighbour[axis], call.dims(0)[axis]));
  const double weight = call.Float("alpha") / static_cast<double>(size);
  const Expr divisor =
      Binary(BinaryOp::kPow, call.Float("bias") + (weight * sum),
             Number(sum.type(), call.Float("beta")));
  return CastTo(call.dtype(0), Widen(read(0, indices)) / divisor);
}

Expr Real(double value) { return FloatConst(DType::kF64, value); }

const bool kRegistered = RegisterOps({
    {.name = "softmax",
     .summary = "exp(x) over its sum along an axis.",
     .pattern = OpPattern::kComposite,
     .operands = {{"x"}},
     .attributes = {{"axis", AttributeKind::kInt, Index(-1)}},
     .infer = InferAlongAxis,
     .compose = ComposeSoftmax,
     .permute = PermuteAxisAttribute},
    {.name = "log_softmax",
     .summary = "The logarithm of softmax, without its underflow.",
     .pattern = OpPattern::kComposite,
     .operands = {{"x"}},
     .attributes = {{"axis", AttributeKind::kInt, Index(-1)}},
     .infer = InferAlongAxis,
     .compose = ComposeLogSoftmax,
     .permute = PermuteAxisAttribute},
    {.name = "batch_norm",
     .summary = "(x - mean) / sqrt(variance + epsilon) * scale + bias, for "
                "each channel of axis 1.",
     .pattern = OpPattern::kComposite,
     .operands = {{"x"}, {"scale"}, {"bias"}, {"mean"}, {"variance"}},
     .attributes = {{"epsilon", AttributeKind::kFloat, Real(1e-5)}},
     .infer = InferBatchNorm,
     .compose = ComposeBatchNorm},
    {.name = "lrn",
     .summary = "x / (bias + alpha * m) ^ beta, where m is the mean square of "
                "`size` neighbours along an axis.",
     .pattern = OpPattern::kReduction,
     .operands = {{"x"}},
     .attributes = {{"size", AttributeKind::kInt},
                    {"alpha", AttributeKind::kFloat, Real(1e-4)},
                    {"beta", AttributeKind::kFloat, Real(0.75)},
                    {"bias", AttributeKind::kFloat, Real(1)},
                    {"axis", AttributeKind::kInt, Index(1)}},
     .infer = InferLrn,
     .element = LrnElement,
     .permute = PermuteAxisAttribute},
});

}  // namespace
}  // namespace weft
