#include "frontends/onnx/ops/ort/fused_activation.h"

#include <algorithm>
#include <string>
#include <vector>

#include "frontends/onnx/ops/named_activations.h"

namespace weft::onnx_import {

Array WithFusedActivation(NodeImporter& node, const Array& x) {
  const std::string name = node.Find<std::string>("activation").value_or("");
  if (name.empty()) return x;
  const NamedActivation& kind = NamedActivation::Find(name);
  // A product names its parameters, and a convolution lists them.
  std::vector<double> parameters = {
      node.Float("activation_alpha", kind.first.value_or(0)),
      node.Float(
          node.Has("activation_gamma") ? "activation_gamma" : "activation_beta",
          kind.second.value_or(0))};
  const std::vector<double> listed = node.ListOf<double>("activation_params");
  std::copy_n(listed.begin(), std::min(listed.size(), parameters.size()),
              parameters.begin());
  return kind.apply(x, parameters[0], parameters[1]);
}

Array FusedConvolution(NodeImporter& node, const Array& weights) {
  Array y = node.Delegate("Conv", 11,
                          {node.Input(0), weights, node.OptionalInput(2)});
  if (const Array addend = node.OptionalInput(3))
    y = y + addend.OfShape(y.dims());
  return WithFusedActivation(node, y);
}

}  // namespace weft::onnx_import
