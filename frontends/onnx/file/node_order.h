// ONNX asks for nodes in topological order, but exporters and optimisers write
// them in any, and ONNX Runtime accepts that.

#ifndef WEFT_FRONTENDS_ONNX_FILE_NODE_ORDER_H_
#define WEFT_FRONTENDS_ONNX_FILE_NODE_ORDER_H_

#include <string_view>
#include <vector>

#include "frontends/onnx/file/model.h"

namespace weft::onnx_import {

// Puts each node after those that it reads, and otherwise keeps their order.
// Sets `graph.captures`, which the subgraphs must have already.
void SortNodes(ModelGraph& graph);

// The inputs of `node`, and what its subgraphs capture.
std::vector<std::string_view> ValuesReadBy(const ModelNode& node);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_FILE_NODE_ORDER_H_
