#include "transforms/graph/fold_scales.h"

#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/polynomial.h"
#include "ir/type_inference.h"
#include "transforms/rewrite/graph_pattern.h"
#include "transforms/rewrite/greedy.h"

namespace weft {
namespace {

using match::CallOf;
using match::Commuted;
using match::Known;
using match::OneUse;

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

bool BroadcastsConvolution(const Captures& found) {
  return !SameDimensions(DimsOf(found["conv"]), DimsOf(found["whole"]));
}

Expr ScaleWeights(const Captures& found, Rewriter& rewriter) {
  const Call conv = rewriter.ValueOf(found["conv"]).As<Call>();
  const Expr weights = found["weights"];
  const Expr factor = found["factor"];
  const size_t rank = DimsOf(weights).size();
  if (BroadcastsConvolution(found) || !rewriter.IsConstant(weights) ||
      OpCall(conv).Flag("channels_last") || !IsPerChannel(factor, rank)) {
    return {};
  }
  std::vector<Expr> dims(rank, Index(1));
  dims[0] = Product(DimsOf(factor));
  const Expr column = CallOp("reshape", {factor, Shape(dims)});
  const Expr scaled =
      CallOp("conv", {found["x"], CallOp("mul", {weights, column})},
             conv.attributes().all());
  const Expr bias = found["bias"];
  return bias ? CallOp("add", {scaled, CallOp("mul", {bias, factor})}) : scaled;
}

Expr MergeBiases(const Captures& found, Rewriter& /*rewriter*/) {
  if (BroadcastsConvolution(found)) return {};
  return CallOp(
      "add", {found["conv"], CallOp("add", {found["bias"], found["shift"]})});
}

Patterns ScalePatterns() {
  const GraphPattern conv =
      CallOf("conv", {match::Any("x"), match::Any("weights")})
          .Where(IsWideFloat)
          .As("conv");
  const auto biased = [](const GraphPattern& value) {
    return OneUse(Commuted("add", value, Known("bias")));
  };
  return {
      MakeGraphPattern(
          "scale-weights",
          Commuted("mul", OneUse(conv) | biased(OneUse(conv)), Known("factor"))
              .As("whole"),
          ScaleWeights),
      MakeGraphPattern(
          "merge-biases",
          Commuted("add", biased(conv), Known("shift")).As("whole"),
          MergeBiases),
  };
}

}  // namespace

absl::StatusOr<Function> FoldScales(Function function,
                                    const PassContext& context) {
  static const auto* const rewrite = new GreedyRewrite(ScalePatterns());
  if (context.strict_fp) return function;
  return (*rewrite)(std::move(function), context);
}

}  // namespace weft
