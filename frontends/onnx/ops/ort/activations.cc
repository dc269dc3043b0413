// ONNX Runtime's GELUs and gates.

#include <string_view>
#include <vector>

#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/named_activations.h"

namespace weft::onnx_import {
namespace {

auto BiasedGelu(bool approximates) {
  return [approximates](NodeImporter& node) {
    Array x = node.Input(0).OfFloats().Widened();
    if (const Array bias = node.OptionalInput(1))
      x = x + bias.OfShape({x.dim(-1)}).Widened();
    node.SetOutput(Apply("gelu", {x}, {{"approximate", Bool(approximates)}})
                       .Cast(node.Input(0).dtype()));
  };
}

void ImportQuickGelu(NodeImporter& node) {
  const Array x = node.Input(0).OfFloats().Widened();
  const double alpha = node.Float("alpha", 1.702);
  node.SetOutput((x * (alpha == 1 ? x : x * alpha).Map("sigmoid"))
                     .Cast(node.Input(0).dtype()));
}

void ImportScaledSilu(NodeImporter& node) {
  const double alpha = node.Float("alpha", 1);
  const Array x = node.Input(0).OfFloats();
  const Array scale = node.OptionalScalarInput(1);
  const Array scaled = scale ? x * scale.Cast(x.dtype()) : x * alpha;
  node.SetOutput(scaled * scaled.Map("sigmoid"));
}

void ImportGatedAdd(NodeImporter& node) {
  const Array x = node.Input(0);
  node.SetOutput(x + (node.Input(1).OfShape(x.dims()) *
                      node.Input(2).OfShape(Join({x.dims(0, -1), {1}}))));
}

void ImportLinearAttentionGate(NodeImporter& node) {
  const Array a = node.Input(0).OfFloats();
  node.SetOutput((node.Input(2) * (a.Widened() + node.Input(1)).Map("softplus"))
                     .Cast(a.dtype()));
  if (const Array b = node.OptionalInput(3))
    node.SetOutput(b.Map("sigmoid"), 1);
}

// These were experimental in the first opsets, and ONNX Runtime still has them.
auto WithAlphaAndBeta(std::string_view name) {
  return [name](NodeImporter& node) {
    const NamedActivation& kind = NamedActivation::Find(name);
    node.SetOutput(kind.apply(node.Input(0).OfFloats(),
                              node.Float("alpha", *kind.first),
                              node.Float("beta", *kind.second)));
  };
}

void ImportScale(NodeImporter& node) {
  node.SetOutput(node.Input(0).OfFloats() * node.Float("scale", 1));
}

void ImportImageScaler(NodeImporter& node) {
  const Array x = node.Input(0).OfRank(4, "the input").OfFloats();
  const Array bias =
      ConstantList(x.dtype(), node.Required<std::vector<double>>("bias"));
  node.SetOutput((x * node.Float("scale", 1)) +
                 bias.OfShape({x.dim(1)}).Along(1, 4));
}

const bool kRegistered = RegisterImporters(
    "ONNX Runtime's activations",
    {
        {"Affine", 1, WithAlphaAndBeta("affine")},
        {"ImageScaler", 1, ImportImageScaler},
        {"ParametricSoftplus", 1, WithAlphaAndBeta("parametricsoftplus")},
        {"Scale", 1, ImportScale},
        {"ScaledTanh", 1, WithAlphaAndBeta("scaledtanh")},
        {"com.microsoft.BiasGelu", 0, BiasedGelu(false)},
        {"com.microsoft.FastGelu", 0, BiasedGelu(true)},
        {"com.microsoft.GatedAdd", 0, ImportGatedAdd},
        {"com.microsoft.Gelu", 0, BiasedGelu(false)},
        {"com.microsoft.LinearAttentionGate", 0, ImportLinearAttentionGate},
        {"com.microsoft.QuickGelu", 0, ImportQuickGelu},
        {"com.microsoft.ScaledSiLU", 0, ImportScaledSilu},
    });

}  // namespace
}  // namespace weft::onnx_import
