#include "transforms/graph/fold_scales.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/type_inference.h"
#include "transforms/rewrite/graph_pattern.h"
#include "transforms/rewrite/greedy.h"

namespace weft {
namespace {

using match::CallOf;
using match::Commuted;
using match::Known;
using match::OneUse;

// A weight with so few significant bits was hardly made by training.
constexpr int kShortBits = 8;

bool IsWideFloat(const Expr& conv, const Captures& /*found*/) {
  return IsFloat(conv.dtype()) && BitWidth(conv.dtype()) >= 32;
}

// Whether `factor`, broadcast against a channels-first tensor of `rank`, varies
// along the channels alone.
bool IsPerChannel(const Expr& factor, size_t rank) {
  const List<Expr> dims = DimsOf(factor);
  for (size_t i = 0; i < dims.size(); ++i) {
    if (AsInt(dims[i]) != 1 && rank - dims.size() + i != 1) return false;
  }
  return true;
}

// Why the weights of one output channel cannot take `factor`, or null.
template <class Float>
const char* AgainstScaling(List<Float> filter, Float factor) {
  if (!std::isnormal(factor) || factor < 0)
    return "a factor that is not positive and finite changes zeros and "
           "infinities";
  int64_t terms = 0;
  int64_t short_terms = 0;
  int exponent = 0;
  for (const Float weight : filter) {
    if (weight == 0) continue;
    if (!std::isnormal(weight * factor))
      return "a scaled weight would leave the range of normal numbers";
    const Float digits = std::ldexp(std::frexp(weight, &exponent), kShortBits);
    ++terms;
    if (std::trunc(weight) == weight || std::trunc(digits) == digits)
      ++short_terms;
  }
  // The other weights may meet only zeros, so two short ones make an exact sum.
  const bool sums_exactly = short_terms >= std::min<int64_t>(terms, 2);
  return terms > 0 && sums_exactly && std::frexp(factor, &exponent) != 0.5
             ? "the weights may give exact sums, and scaled ones would not"
             : nullptr;
}

template <class Float>
const char* AgainstScaling(const Tensor& weights, const Tensor& factors) {
  const int64_t outputs = weights.shape()[0];
  for (int64_t output = 0; output < outputs; ++output) {
    const int64_t length = weights.size() / outputs;
    if (const char* const reason = AgainstScaling<Float>(
            List<Float>(weights.data_as<Float>() + (output * length), length),
            factors.data_as<Float>()[output % factors.size()]))
      return reason;
  }
  return nullptr;
}

Expr ScaleWeights(const Captures& found, Rewriter& rewriter) {
  const Call conv = rewriter.ValueOf(found["conv"]).As<Call>();
  const Expr weights = found["weights"];
  const Expr factor = found["factor"];
  const auto* known_weights = rewriter.ValueOf(weights).TryAs<Constant>();
  const auto* known_factor = rewriter.ValueOf(factor).TryAs<Constant>();
  const size_t rank = DimsOf(weights).size();
  if (known_weights == nullptr || known_factor == nullptr ||
      !SameDimensions(DimsOf(conv), DimsOf(found["whole"])) ||
      OpCall(conv).Flag("channels_last") || !IsPerChannel(factor, rank)) {
    return {};
  }
  const Tensor& values = known_weights->tensor();
  if (const char* const reason =
          conv.dtype() == DType::kF32
              ? AgainstScaling<float>(values, known_factor->tensor())
              : AgainstScaling<double>(values, known_factor->tensor())) {
    rewriter.context().Remark(conv.span(), "the scale is not folded: ", reason);
    return {};
  }
  std::vector<Expr> dims(rank, Index(1));
  dims[0] = Product(DimsOf(factor));
  const Expr column = CallOp("reshape", {factor, Shape(dims)});
  return CallOp("conv", {found["x"], CallOp("mul", {weights, column})},
                conv.attributes().all());
}

Pattern ScalePattern() {
  const GraphPattern conv =
      CallOf("conv", {match::Any("x"), match::Any("weights")})
          .Where(IsWideFloat)
          .As("conv");
  return MakeGraphPattern(
      "scale-weights",
      Commuted("mul", OneUse(conv), Known("factor")).As("whole"), ScaleWeights);
}

// `erf` never magnifies a relative error, and is constant long before the
// product could overflow.
Expr MultiplyForErf(const Captures& found, Rewriter& rewriter) {
  const auto* divisor = rewriter.ValueOf(found["divisor"]).TryAs<Constant>();
  if (divisor == nullptr || divisor->dtype() != DType::kF32 ||
      divisor->tensor().size() != 1 ||
      !std::isnormal(1 / *divisor->tensor().data_as<float>()))
    return {};
  return CallOp(
      "erf",
      {CallOp("mul", {found["x"], CallOp("reciprocal", {found["divisor"]})})});
}

Pattern ErfPattern() {
  return MakeGraphPattern(
      "multiply-for-erf",
      CallOf("erf",
             {OneUse(CallOf("div", {match::Any("x"), Known("divisor")}))}),
      MultiplyForErf);
}

}  // namespace

absl::StatusOr<Function> FoldScales(Function function,
                                    const PassContext& context) {
  static const auto* const rewrite =
      new GreedyRewrite({ScalePattern(), ErfPattern()});
  if (context.strict_fp) return function;
  return (*rewrite)(std::move(function), context);
}

}  // namespace weft
