#include "frontends/onnx/ops/named_activations.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "absl/strings/ascii.h"
#include "frontends/onnx/errors.h"

namespace weft::onnx_import {
namespace {

Array WithAlpha(std::string_view op, const Array& x, double alpha) {
  return Apply(op, {x}, {{"alpha", Real(alpha)}});
}

using X = const Array&;

constexpr auto kActivations = std::to_array<NamedActivation>({
    {"affine", [](X x, double a, double b) { return (x * a) + b; }, 1, 0},
    {"clip",
     [](X x, double low, double high) {
       return Apply("clip",
                    {x, Array::Of(low, x.dtype()), Array::Of(high, x.dtype())});
     },
     -INFINITY, INFINITY},
    {"elu", [](X x, double a, double) { return WithAlpha("elu", x, a); }, 1},
    {"hardsigmoid",
     [](X x, double a, double b) {
       return Apply("hard_sigmoid", {x},
                    {{"alpha", Real(a)}, {"beta", Real(b)}});
     },
     0.2, 0.5},
    {"hardswish", [](X x, double, double) { return x.Map("hard_swish"); }},
    {"leakyrelu",
     [](X x, double a, double) { return WithAlpha("leaky_relu", x, a); }, 0.01},
    {"parametricsoftplus",
     [](X x, double a, double b) { return (x * b).Map("softplus") * a; }, 1, 1},
    {"relu", [](X x, double, double) { return x.Map("relu"); }},
    {"scaledtanh",
     [](X x, double a, double b) { return (x * b).Map("tanh") * a; }, 1, 1},
    {"selu",
     [](X x, double a, double g) {
       return Apply("selu", {x}, {{"alpha", Real(a)}, {"gamma", Real(g)}});
     },
     1.67326319, 1.05070102},
    {"sigmoid", [](X x, double, double) { return x.Map("sigmoid"); }},
    {"softplus", [](X x, double, double) { return x.Map("softplus"); }},
    {"softsign", [](X x, double, double) { return x.Map("softsign"); }},
    {"tanh", [](X x, double, double) { return x.Map("tanh"); }},
    {"thresholdedrelu",
     [](X x, double a, double) { return WithAlpha("thresholded_relu", x, a); },
     1},
});

}  // namespace

const NamedActivation& NamedActivation::Find(std::string_view name) {
  const auto* const found = std::ranges::find(
      kActivations, absl::AsciiStrToLower(name), &NamedActivation::name);
  if (found == kActivations.end()) Fail("there is no activation ", Quote(name));
  return *found;
}

}  // namespace weft::onnx_import
