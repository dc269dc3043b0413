// ONNX Runtime's skip, embed, gated and simplified layer norms.

#include <string_view>

#include "absl/functional/function_ref.h"
#include "frontends/onnx/node_importer.h"
#include "ops/nn/moments.h"

namespace weft::onnx_import {
namespace {

// `op` is "layer_norm" or "rms_norm". `bias` may be null.
Array Normalized(std::string_view op, const Array& x, const Array& scale,
                 const Array& bias, double epsilon) {
  Arrays operands = {x, scale.OfShape({x.dim(-1)}).Widened()};
  if (bias) operands.push_back(bias.OfShape({x.dim(-1)}).Widened());
  return Apply(op, operands, {{"epsilon", Real(epsilon)}});
}

Array InverseDeviation(const Array& variance, double epsilon) {
  return (variance + epsilon).Map("sqrt").Map("reciprocal").Cast(DType::kF32);
}

void ImportSimplifiedLayerNormalization(NodeImporter& node) {
  node.SetOutput(
      node.Delegate("RMSNormalization", 23, {node.Input(0), node.Input(1)}));
  if (!node.HasOutput(1)) return;
  const Array x = node.Input(0).Widened();
  const Ints axes = Count(AxisAmong(node.Int("axis", -1), x.rank()), x.rank());
  node.SetOutput(InverseDeviation((x * x).Reduce("mean", axes),
                                  node.Float("epsilon", 1e-5)),
                 1);
}

auto SkipNorm(bool centers) {
  return [centers](NodeImporter& node) {
    const DType dtype = node.Input(0).OfFloats().dtype();
    Array sum = node.Input(0).Widened();
    if (const Array bias = node.OptionalInput(centers ? 4 : 3))
      sum = sum + bias.OfShape({sum.dim(-1)}).Widened();
    sum = sum + node.Input(1).BroadcastTo(sum.dims()).Widened();
    const double epsilon = node.Float("epsilon", 1e-12);
    node.SetOutput(
        Normalized(centers ? "layer_norm" : "rms_norm", sum, node.Input(2),
                   centers ? node.OptionalInput(3) : Array(), epsilon)
            .Cast(dtype));
    node.SetOutput(sum.Cast(dtype), 3);
    if (!node.HasOutput(1) && !node.HasOutput(2)) return;
    const formula::Moments moments(sum, {-1});
    node.SetOutput(
        centers ? moments.mean.Cast(DType::kF32)
                : Array::Of(0.0, DType::kF32).BroadcastTo(moments.mean.dims()),
        1);
    node.SetOutput(InverseDeviation(centers ? moments.variance
                                            : (sum * sum).Reduce("mean", {-1}),
                                    epsilon),
                   2);
  };
}

// `weights` gives the input of that position as floats. `positions` may be
// null.
void Embed(NodeImporter& node, absl::FunctionRef<Array(size_t input)> weights,
           const Array& positions) {
  const Array ids = node.Input(0).OfRank(2, "the ids");
  const auto rows = [&](size_t table, const Array& at) {
    return weights(table).OfRank(2, "a table").Gather(at).Widened();
  };
  const Array words = rows(2, ids);
  Array sum = words + rows(3, positions ? positions.BroadcastTo(ids.dims())
                                        : Array::Iota(ids.dim(1)));
  if (const Array segments = node.OptionalInput(1))
    sum = sum + rows(4, segments.OfShape(ids.dims()));
  const DType dtype = weights(5).dtype();
  node.SetOutput(Normalized("layer_norm", sum, weights(5), weights(6),
                            node.Float("epsilon", 1e-12))
                     .Cast(dtype));
  node.SetOutput(sum.Cast(dtype), 2);
  const Array mask = node.OptionalInput(7);
  if (!node.HasOutput(1)) return;
  node.SetOutput(mask ? Equal(mask.OfShape(ids.dims()), 1)
                            .Cast(DType::kI32)
                            .Reduce("sum", {1}, false)
                      : Array::Of(0.0, DType::kI32).BroadcastTo({ids.dim(0)}),
                 1);
}

void ImportEmbedLayerNormalization(NodeImporter& node) {
  node.Int("mask_index_type", 0);  // Only other providers read it.
  Embed(
      node, [&](size_t input) { return node.Input(input); },
      node.OptionalInput(8));
}

void ImportQEmbedLayerNormalization(NodeImporter& node) {
  const auto dequantized = [&](size_t input) {
    return Apply("dequantize", {node.Input(input), node.ScalarInput(input + 6),
                                node.ScalarInput(input + 11)});
  };
  Embed(node, dequantized, Array());
}

// Each run of elements as long as the scale is normalised by itself.
void ImportGatedRmsNorm(NodeImporter& node) {
  const Array x = node.Input(0).OfFloats();
  const Dim width = node.Input(1).size();
  const Array groups = x.Widened().Reshape(
      Join({x.dims(0, -1), {FloorDiv(x.dim(-1), width), width}}));
  const Array y = Normalized("rms_norm", groups, node.Input(1), Array(),
                             node.Float("epsilon", 1e-5));
  const Array gate = node.Input(2).OfShape(x.dims()).Widened();
  const Array opened = gate.Map("sigmoid");
  const bool is_silu =
      node.Choice("activation", {"silu", "swish", "sigmoid"}) != "sigmoid";
  node.SetOutput((y.Reshape(x.dims()) * (is_silu ? gate * opened : opened))
                     .Cast(x.dtype()));
}

const bool kRegistered = RegisterImporters(
    "ONNX Runtime's normalisation",
    {
        {"SimplifiedLayerNormalization", 1, ImportSimplifiedLayerNormalization},
        {"com.microsoft.EmbedLayerNormalization", 0,
         ImportEmbedLayerNormalization},
        {"com.microsoft.GatedRMSNorm", 0, ImportGatedRmsNorm},
        {"com.microsoft.QEmbedLayerNormalization", 0,
         ImportQEmbedLayerNormalization},
        {"com.microsoft.SkipLayerNormalization", 0, SkipNorm(/*centers=*/true)},
        {"com.microsoft.SkipSimplifiedLayerNormalization", 0,
         SkipNorm(/*centers=*/false)},
    });

}  // namespace
}  // namespace weft::onnx_import
