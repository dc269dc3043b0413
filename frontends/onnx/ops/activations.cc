// Activation functions, and Clip.

#include <cmath>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "frontends/onnx/node_importer.h"

namespace weft::onnx_import {
namespace {

// A float attribute that has the same name in Weft, and ONNX's default.
struct Parameter {
  const char* name;
  float default_value;
};

auto As(std::string_view op, std::vector<Parameter> parameters = {}) {
  return [op, parameters = std::move(parameters)](NodeImporter& node) {
    std::vector<Attribute> attributes;
    for (const auto& [name, default_value] : parameters)
      attributes.emplace_back(name, Real(node.Float(name, default_value)));
    node.SetOutput(Apply(op, {node.Input(0)}, attributes));
  };
}

double GreatestFinite(DType dtype) {
  if (dtype == DType::kF16) return 0x1.FFCp15;
  if (dtype == DType::kBF16) return 0x1.FEp127;
  return dtype == DType::kF32 ? std::numeric_limits<float>::max()
                              : std::numeric_limits<double>::max();
}

// A bound that is left out is the last finite number, so infinities are
// clipped too.
void ImportClip(NodeImporter& node) {
  const Array x = node.Input(0);
  const auto bound = [&](size_t input, std::string_view name, float sign) {
    if (!node.Since(11))
      return Array::Of(
          node.Float(name, sign * std::numeric_limits<float>::max()),
          x.dtype());
    if (node.OptionalInput(input) || !IsFloat(x.dtype()))
      return node.OptionalScalarInput(input);
    return Array::Of(sign * GreatestFinite(x.dtype()), x.dtype());
  };
  const Array low = bound(1, "min", -1);
  const Array high = bound(2, "max", 1);
  if (low && high) {
    node.SetOutput(Apply("clip", {x, low, high}));
  } else if (low || high) {
    node.SetOutput(low ? Maximum(x, low) : Minimum(x, high));
  } else {
    node.SetOutput(x);
  }
}

Array Gelu(NodeImporter& node, const Array& x) {
  const bool approximates =
      node.Choice("approximate", {"none", "tanh"}) == "tanh";
  return Apply("gelu", {x}, {{"approximate", Bool(approximates)}});
}

void ImportGelu(NodeImporter& node) {
  node.SetOutput(Gelu(node, node.Input(0)));
}

// Before opset 7, a vector has a slope for each channel.
void ImportPRelu(NodeImporter& node) {
  const Array x = node.Input(0);
  Array slope = node.Input(1);
  if (!node.Since(7) && slope.rank() == 1 && x.rank() > 1)
    slope = slope.Along(1, x.rank());
  node.SetOutput(Apply("prelu", {x, slope}).OfShape(x.dims()));
}

void ImportShrink(NodeImporter& node) {
  const Array given = node.Input(0);
  const Array x = IsFloat(given.dtype()) ? given : given.Cast(DType::kF64);
  const double bias = node.Float("bias", 0);
  const double limit = node.Float("lambd", 0.5);
  // An `f64` would lose the low bits of a 64-bit integer.
  const bool stays_whole = BitWidth(given.dtype()) == 64 && bias >= 0 &&
                           bias < 0x1p63 && bias == std::floor(bias);
  const Array value = stays_whole ? given : x;
  node.SetOutput(
      Where(x < -limit, value + bias, Where(x > limit, value - bias, 0))
          .Cast(given.dtype()));
}

Array Swish(NodeImporter& node, const Array& x) {
  return x * (x * node.Float("alpha", 1)).Map("sigmoid");
}

void ImportSwish(NodeImporter& node) {
  const Array x = node.Input(0);
  node.SetOutput(Swish(node, x.Widened()).Cast(x.dtype()));
}

// The activation of the first input, times the second.
auto Gated(Array (*activate)(NodeImporter&, const Array&)) {
  return [activate](NodeImporter& node) {
    const Array gate = node.Input(0);
    const Array value = node.Input(1).OfShape(gate.dims());
    node.SetOutput(
        (activate(node, gate.Widened()) * value.Widened()).Cast(gate.dtype()));
  };
}

const bool kRegistered = RegisterImporters(
    "activations",
    {
        {"Celu", 12, As("celu", {{"alpha", 1}})},
        {"Clip", 6, ImportClip},
        {"Elu", 6, As("elu", {{"alpha", 1}})},
        {"GeGLU", 29, Gated(Gelu)},
        {"Gelu", 20, ImportGelu},
        {"HardSigmoid", 6, As("hard_sigmoid", {{"alpha", 0.2}, {"beta", 0.5}})},
        {"HardSwish", 14, As("hard_swish")},
        {"LeakyRelu", 6, As("leaky_relu", {{"alpha", 0.01}})},
        {"Mish", 18, As("mish")},
        {"PRelu", 6, ImportPRelu},
        {"Relu", 6, As("relu")},
        {"Selu", 6, As("selu", {{"alpha", 1.67326319}, {"gamma", 1.05070102}})},
        {"Shrink", 9, ImportShrink},
        {"Sigmoid", 6, As("sigmoid")},
        {"Softplus", 1, As("softplus")},
        {"Softsign", 1, As("softsign")},
        {"SwiGLU", 28, Gated(Swish)},
        {"Swish", 24, ImportSwish},
        {"Tanh", 6, As("tanh")},
        {"ThresholdedRelu", 1, As("thresholded_relu", {{"alpha", 1}})},
    });

}  // namespace

}  // namespace weft::onnx_import
