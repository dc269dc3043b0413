// What a model says of itself, which programs ask a session for.

#ifndef WEFT_FRONTENDS_ONNX_FILE_DECLARATION_H_
#define WEFT_FRONTENDS_ONNX_FILE_DECLARATION_H_

#include <string>

namespace onnx {
class ModelProto;
}  // namespace onnx

namespace weft::onnx_import {

// A JSON object, which python/weft/onnxruntime/_declaration.py reads:
//
//   {"metadata": {"producer_name": "pytorch", "custom_metadata_map": {}, ...},
//    "inputs": [{"name": "x", "type": 1, "shape": ["batch", null, 3],
//                "denotations": ["DATA_BATCH", "", ""]}],
//    "outputs": [...],
//    "initializers": [...],
//    "weights": ["conv1.weight", ...],
//    "has_external_data": false}
//
// The initializers are those that a caller may feed. The weights are all
// initializers and Constant nodes, at any depth. A shape may be null.
std::string DeclarationOf(const onnx::ModelProto& model);

// Whether a caller may feed the inputs that have initializers.
bool HasDefaults(const onnx::ModelProto& model);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_FILE_DECLARATION_H_
