// An ONNX model as plain data, so that the rest of the importer needs none of
// protobuf's headers. A part that Weft cannot hold is a kUnimplemented status,
// which matters only if the part is used.

#ifndef WEFT_FRONTENDS_ONNX_FILE_MODEL_H_
#define WEFT_FRONTENDS_ONNX_FILE_MODEL_H_

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "frontends/onnx/file/stored_tensor.h"
#include "frontends/onnx/file/value_type.h"

namespace weft::onnx_import {

struct ModelGraph;
using Subgraph = std::shared_ptr<const ModelGraph>;

// A number, a name, or neither.
using ModelDimension = std::variant<std::monostate, int64_t, std::string>;

// A declared input or output.
struct ModelPort {
  std::string name;
  absl::StatusOr<ValueType> type;
  // Those of a tensor, or of each item of a sequence.
  std::optional<std::vector<ModelDimension>> dims;
};

struct ModelAttribute {
  using Value =
      std::variant<absl::Status, int64_t, double, std::string, StoredTensor,
                   Subgraph, ModelPort, std::vector<int64_t>,
                   std::vector<double>, std::vector<std::string>>;
  std::string name;
  Value value;
  // In a function, the attribute of the call that gives the value.
  std::string refers_to;
};

struct ModelNode {
  // Such as "Conv" or "com.microsoft.MatMulNBits".
  std::string FullType() const {
    return domain.empty() ? op_type : domain + "." + op_type;
  }

  std::string name;
  std::string op_type;
  std::string domain;  // Empty for the standard one.
  std::string overload;
  // An empty name stands for an optional value that is left out.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<ModelAttribute> attributes;
  // Among the nodes of its graph in the file.
  size_t position = 0;
};

struct ModelInitializer {
  std::string name;
  absl::StatusOr<StoredTensor> tensor;
};

struct ModelGraph {
  std::vector<ModelPort> inputs;
  std::vector<ModelPort> outputs;
  std::vector<ModelInitializer> initializers;
  // In topological order.
  std::vector<ModelNode> nodes;
  // The values that it reads from the graphs around it.
  std::vector<std::string> captures;
};

// A function that the model defines. Its ports have only names.
struct ModelFunction {
  std::optional<int64_t> opset;
  std::vector<std::string> attributes;
  std::vector<ModelAttribute> defaults;
  ModelGraph body;
};

struct Model {
  std::optional<int64_t> opset;  // Of the standard domain.
  ModelGraph graph;
  // Whether an input with an initializer is one that a caller may feed.
  bool has_defaults = false;
  // By domain, name and overload.
  std::map<std::array<std::string, 3>, ModelFunction> functions;
  // See `DeclarationOf`.
  std::string declaration;
};

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_FILE_MODEL_H_
