// An ONNX model on its way to a file, as plain data. Values are numbered, and
// get their final names only when the model is written.

#ifndef WEFT_FRONTENDS_ONNX_EXPORT_MODEL_H_
#define WEFT_FRONTENDS_ONNX_EXPORT_MODEL_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/tensor.h"

namespace weft::onnx_export {

using Ints = std::vector<int64_t>;
struct Graph;
using Subgraph = std::shared_ptr<const Graph>;

// The number of an optional input that is left out.
inline constexpr int kNoValue = -1;

struct NodeAttribute {
  std::string name;
  std::variant<int64_t, double, std::string, Ints, Subgraph> value;
};

struct GraphNode {
  std::string op;
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<NodeAttribute> attributes;
  std::string name = {};
};

// An empty name stands for a dimension that is unknown.
using PortDimension = std::variant<std::string, int64_t>;

struct Port {
  int value = kNoValue;
  int64_t element_type = 0;  // A TensorProto.DataType.
  std::optional<std::vector<PortDimension>> dims = {};
};

struct Graph {
  std::vector<Port> inputs;
  std::vector<GraphNode> nodes;
  std::vector<Port> outputs;
};

struct ValueInfo {
  // The ports of the main graph keep theirs. Any other may get a suffix.
  std::string name = {};
  Tensor constant = {};
};

struct Model {
  std::string name;
  int64_t opset = 0;
  Graph graph;
  std::vector<ValueInfo> values;
};

}  // namespace weft::onnx_export

#endif  // WEFT_FRONTENDS_ONNX_EXPORT_MODEL_H_
