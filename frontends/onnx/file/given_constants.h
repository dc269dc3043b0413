// Puts a caller's tensors into a model, in place of its weights or inputs.

#ifndef WEFT_FRONTENDS_ONNX_FILE_GIVEN_CONSTANTS_H_
#define WEFT_FRONTENDS_ONNX_FILE_GIVEN_CONSTANTS_H_

#include <map>
#include <string>

#include "absl/status/status.h"
#include "frontends/onnx/file/model.h"

namespace weft::onnx_import {

// Each replaces what has its name: an input of `graph`, or an initializer or a
// Constant node at any depth. A weight must keep its type. The graph gets
// copies.
absl::Status SetConstants(const std::map<std::string, Tensor>& constants,
                          ModelGraph& graph);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_FILE_GIVEN_CONSTANTS_H_
