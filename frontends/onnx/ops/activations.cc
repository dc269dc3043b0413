// Activation functions, and Clip.

#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "frontends/onnx/node_importer.h"
#include "ir/ops/formulas.h"
#include "ir/ops/type_rules.h"
#include "ir/polynomial.h"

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
    for (const auto& [name, default_value] : parameters) {
      attributes.emplace_back(name, Real(node.Float(name, default_value)));
    }
    node.SetOutput(node.Apply(op, {node.Input(0)}, attributes));
  };
}

void ImportClip(NodeImporter& node) {
  Expr x = node.Input(0);
  Expr low;
  Expr high;
  if (node.opset() >= 11) {
    low = node.OptionalScalarInput(1);
    high = node.OptionalScalarInput(2);
  } else {
    constexpr float kGreatest = std::numeric_limits<float>::max();
    low = ScalarTensor(x.dtype(), node.Float("min", -kGreatest));
    high = ScalarTensor(x.dtype(), node.Float("max", kGreatest));
  }
  if (low && high) {
    x = node.Apply("clip", {x, low, high});
  } else if (low || high) {
    x = node.Apply(low ? "max" : "min", {x, low ? low : high});
  }
  node.SetOutput(x);
}

void ImportGelu(NodeImporter& node) {
  const std::string form = node.Text("approximate", "none");
  if (form != "none" && form != "tanh") {
    node.Fail("approximate must be \"none\" or \"tanh\", but is ", Quote(form));
  }
  node.SetOutput(node.Apply("gelu", {node.Input(0)},
                            {{"approximate", Bool(form == "tanh")}}));
}

void ImportPRelu(NodeImporter& node) {
  const Expr x = node.Input(0);
  const Expr slope = node.Input(1);
  const Expr y = node.Apply("prelu", {x, slope});
  if (!SameDimensions(DimsOf(y), DimsOf(x))) {
    node.Fail("cannot broadcast the slope ", FormatDims(DimsOf(slope)), " to ",
              FormatDims(DimsOf(x)));
  }
  node.SetOutput(y);
}

void ImportSwish(NodeImporter& node) {
  const Expr x = node.Input(0);
  const Expr alpha = ScalarTensor(x.dtype(), node.Float("alpha", 1));
  const Expr gate = node.Apply("sigmoid", {node.Apply("mul", {x, alpha})});
  node.SetOutput(node.Apply("mul", {x, gate}));
}

const bool kRegistered = RegisterImporters({
    {"Celu", 12, As("celu", {{"alpha", 1}})},
    {"Clip", 6, ImportClip},
    {"Elu", 6, As("elu", {{"alpha", 1}})},
    {"Gelu", 20, ImportGelu},
    {"HardSigmoid", 6, As("hard_sigmoid", {{"alpha", 0.2}, {"beta", 0.5}})},
    {"HardSwish", 14, As("hard_swish")},
    {"LeakyRelu", 6, As("leaky_relu", {{"alpha", 0.01}})},
    {"Mish", 18, As("mish")},
    {"PRelu", 7, ImportPRelu},
    {"Relu", 6, As("relu")},
    {"Selu", 6, As("selu", {{"alpha", 1.67326319}, {"gamma", 1.05070102}})},
    {"Sigmoid", 6, As("sigmoid")},
    {"Softplus", 1, As("softplus")},
    {"Softsign", 1, As("softsign")},
    {"Swish", 24, ImportSwish},
    {"Tanh", 6, As("tanh")},
    {"ThresholdedRelu", 10, As("thresholded_relu", {{"alpha", 1}})},
});

}  // namespace
}  // namespace weft::onnx_import
