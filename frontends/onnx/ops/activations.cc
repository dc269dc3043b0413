// Activation functions, and Clip.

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

void ImportClip(NodeImporter& node) {
  const Array x = node.Input(0);
  constexpr float kGreatest = std::numeric_limits<float>::max();
  const Array low = node.Since(11)
                        ? node.OptionalScalarInput(1)
                        : Array::Of(node.Float("min", -kGreatest), x.dtype());
  const Array high = node.Since(11)
                         ? node.OptionalScalarInput(2)
                         : Array::Of(node.Float("max", kGreatest), x.dtype());
  if (low && high) {
    node.SetOutput(Apply("clip", {x, low, high}));
  } else if (low || high) {
    node.SetOutput(low ? Maximum(x, low) : Minimum(x, high));
  } else {
    node.SetOutput(x);
  }
}

void ImportGelu(NodeImporter& node) {
  const bool approximates =
      node.Choice("approximate", {"none", "tanh"}) == "tanh";
  node.SetOutput(
      Apply("gelu", {node.Input(0)}, {{"approximate", Bool(approximates)}}));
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
  node.SetOutput(Where(x < -limit, x + bias, Where(x > limit, x - bias, 0))
                     .Cast(given.dtype()));
}

void ImportSwish(NodeImporter& node) {
  const Array x = node.Input(0);
  node.SetOutput(x * (x * node.Float("alpha", 1)).Map("sigmoid"));
}

const bool kRegistered = RegisterImporters(
    "activations",
    {
        {"Celu", 12, As("celu", {{"alpha", 1}})},
        {"Clip", 6, ImportClip},
        {"Elu", 6, As("elu", {{"alpha", 1}})},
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
        {"Swish", 24, ImportSwish},
        {"Tanh", 6, As("tanh")},
        {"ThresholdedRelu", 10, As("thresholded_relu", {{"alpha", 1}})},
    });

}  // namespace

}  // namespace weft::onnx_import
