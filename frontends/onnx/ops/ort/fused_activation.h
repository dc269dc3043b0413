// The activation that ONNX Runtime fuses into a convolution or a product.

#ifndef WEFT_FRONTENDS_ONNX_OPS_ORT_FUSED_ACTIVATION_H_
#define WEFT_FRONTENDS_ONNX_OPS_ORT_FUSED_ACTIVATION_H_

#include "frontends/onnx/node_importer.h"

namespace weft::onnx_import {

// `x` after the activation that the node's attributes give, if they give one.
Array WithFusedActivation(NodeImporter& node, const Array& x);

// The node's convolution, plus input 3 if there is one, and then its
// activation.
Array FusedConvolution(NodeImporter& node, const Array& weights);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_OPS_ORT_FUSED_ACTIVATION_H_
