// The ops that normalise by a mean and a variance, or by their neighbours.

#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ops/elements.h"
#include "ops/formula.h"
#include "ops/nn/moments.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft::formula {
namespace {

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

// It is written as x * s + t, a form whose s folds into the weights of a
// convolution.
Array BatchNorm(const Arguments& call) {
  const Array x = call[0].Widened();
  const auto operand = [&](size_t arg) { return call[arg].Cast(x.dtype()); };
  const Array s = operand(1) / (operand(4) + call.Float("epsilon")).Map("sqrt");
  const Array t = operand(2) - (operand(3) * s);
  const Array scaled = x * s.Along(1, x.rank());
  return (scaled + t.Along(1, x.rank())).Cast(call.dtype(0));
}

// Exporters divide, or multiply by the reciprocal, and the two round apart.
Array Normalized(const Arguments& call, const Array& x, const Array& variance) {
  const Array deviation = (variance + call.Float("epsilon")).Map("sqrt");
  const Array y =
      call.Flag("divides") ? x / deviation : x * deviation.Map("reciprocal");
  const Array scale = call[1];
  if (!scale) return y.Cast(call.dtype(0));
  const Array scaled = y.Cast(scale.OfFloats().dtype()) * scale;
  return (call[2] ? scaled + call[2] : scaled).OfShape(x.dims());
}

Array LayerNorm(const Arguments& call) {
  const Moments moments(call[0].Widened(), call.Ints("axes"));
  return Normalized(call, moments.centered, moments.variance);
}

Array RmsNorm(const Arguments& call) {
  const Array x = call[0].OfFloats().Widened();
  return Normalized(call, x, (x * x).Reduce("mean", call.Ints("axes")));
}

OpDefinition Norm(std::string_view name, std::string_view summary,
                  Formula formula) {
  return Composite(
      {.name = name,
       .summary = summary,
       .operands = {{"x"},
                    {"scale", OperandKind::kTensor, Arity::kMaybe},
                    {"bias", OperandKind::kTensor, Arity::kMaybe}},
       .attributes = {{"axes", AttributeKind::kInts, Shape::Of({-1})},
                      {"epsilon", AttributeKind::kFloat, Real(1e-5)},
                      {"divides", AttributeKind::kBool, Bool(false)}}},
      std::move(formula));
}

absl::StatusOr<Type> InferLrn(const OpCall& call) {
  const int64_t size = call.Int("size");
  if (size < 1 || size > kMaxWindowAttribute) {
    return Refuse("size must be from 1 to ", kMaxWindowAttribute, ", but is ",
                  size);
  }
  WEFT_RETURN_IF_ERROR(CheckDomain(call.dtype(0), Domain::kFloats));
  WEFT_RETURN_IF_ERROR(
      ResolveAxis(call.Int("axis"), call.dims(0).size()).status());
  return ResultType(call.dtype(0), call.dims(0));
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

const bool kRegistered = RegisterOps({
    Norm(
        "layer_norm",
        "(x - mean) / sqrt(variance + epsilon) * scale + bias, over some axes.",
        LayerNorm),
    Norm("rms_norm",
         "x / sqrt(mean(x * x) + epsilon) * scale + bias, over some axes.",
         RmsNorm),
    Composite(
        {.name = "batch_norm",
         .summary = "(x - mean) / sqrt(variance + epsilon) * scale + bias, for "
                    "each channel of axis 1.",
         .operands = {{"x"}, {"scale"}, {"bias"}, {"mean"}, {"variance"}},
         .attributes = {{"epsilon", AttributeKind::kFloat, Real(1e-5)}},
         .infer = InferBatchNorm},
        BatchNorm),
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
}  // namespace weft::formula
