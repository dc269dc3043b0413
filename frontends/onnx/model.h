// An ONNX model as plain data, so that the rest of the importer needs none of
// protobuf's headers. A part that Weft cannot hold is a kUnimplemented status,
// which matters only if the part is used.

#ifndef WEFT_FRONTENDS_ONNX_MODEL_H_
#define WEFT_FRONTENDS_ONNX_MODEL_H_

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/tensor.h"

namespace weft::onnx_import {

struct ModelAttribute {
  using Value = std::variant<absl::Status, int64_t, double, std::string, Tensor,
                             std::vector<int64_t>, std::vector<double>>;
  std::string name;
  Value value;
};

struct ModelNode {
  std::string name;
  std::string op_type;
  std::string domain;  // Empty for the standard one.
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
};

struct Model {
  std::optional<int64_t> opset;  // Of the standard domain.
  std::vector<ModelPort> inputs;
  std::vector<ModelPort> outputs;
  std::vector<ModelInitializer> initializers;
  std::vector<ModelNode> nodes;
};

// Each tensor owns its bytes alone, so it is freed when a pass replaces it.
absl::StatusOr<Model> ReadModel(const std::string& path);

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_MODEL_H_
