// An ONNX model as plain data, so that the rest of the importer needs none of
// protobuf's headers. A part that Weft cannot hold is a kUnimplemented status,
// which matters only if the part is used.

#ifndef WEFT_FRONTENDS_ONNX_MODEL_H_
#define WEFT_FRONTENDS_ONNX_MODEL_H_

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "frontends/onnx/external_data.h"
#include "runtime/tensor.h"

namespace weft::onnx_import {

struct ModelGraph;
using Subgraph = std::shared_ptr<const ModelGraph>;

struct ModelAttribute {
  using Value = std::variant<absl::Status, int64_t, double, std::string, Tensor,
                             Subgraph, std::vector<int64_t>,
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
};

// A number, a name, or neither.
using ModelDimension = std::variant<std::monostate, int64_t, std::string>;

// A declared input or output.
struct ModelPort {
  std::string name;
  absl::StatusOr<DType> dtype;
  std::optional<std::vector<ModelDimension>> dims;
};

struct ModelInitializer {
  std::string name;
  absl::StatusOr<Tensor> tensor;

  // If it is of int4 or uint4, `tensor` is a list of bytes with two values in
  // each.
  struct FourBits {
    bool is_signed;
    std::vector<int64_t> shape;
  };
  std::optional<FourBits> four_bits = std::nullopt;
};

struct ModelGraph {
  std::vector<ModelPort> inputs;
  std::vector<ModelPort> outputs;
  std::vector<ModelInitializer> initializers;
  std::vector<ModelNode> nodes;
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
  // By domain, name and overload.
  std::map<std::array<std::string, 3>, ModelFunction> functions;
  // See `DeclarationOf`.
  std::string declaration;
};

// Each tensor owns its bytes alone, so it is freed when a pass replaces it.
absl::StatusOr<Model> ReadModel(const ModelOrigin& origin);
// Reads no external data.
absl::StatusOr<std::string> ReadDeclaration(const ModelOrigin& origin);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_MODEL_H_
