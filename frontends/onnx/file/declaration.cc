#include "frontends/onnx/file/declaration.h"

#include <onnx/onnx_pb.h>

#include <cstdint>
#include <limits>
#include <nlohmann/json.hpp>

#include "absl/container/flat_hash_set.h"

namespace weft::onnx_import {
namespace {

using Json = nlohmann::json;

Json Describe(const onnx::TensorShapeProto::Dimension& dim) {
  if (dim.has_dim_value() && dim.dim_value() >= 0) return dim.dim_value();
  if (!dim.dim_param().empty()) return dim.dim_param();
  return nullptr;
}

Json Describe(const onnx::ValueInfoProto& port) {
  const onnx::TypeProto::Tensor& type = port.type().tensor_type();
  Json shape = type.has_shape() ? Json::array() : Json();
  Json denotations = Json::array();
  for (const auto& dim : type.shape().dim()) {
    shape.push_back(Describe(dim));
    denotations.push_back(dim.denotation());
  }
  return {{"name", port.name()},
          {"type", type.elem_type()},
          {"shape", shape},
          {"denotations", denotations}};
}

Json MetadataOf(const onnx::ModelProto& model) {
  Json custom = Json::object();
  for (const auto& entry : model.metadata_props())
    custom[entry.key()] = entry.value();
  return {{"producer_name", model.producer_name()},
          {"graph_name", model.graph().name()},
          {"graph_description", model.graph().doc_string()},
          {"domain", model.domain()},
          {"description", model.doc_string()},
          // ONNX Runtime stands the largest number in for a missing version.
          {"version", model.has_model_version()
                          ? model.model_version()
                          : std::numeric_limits<int64_t>::max()},
          {"custom_metadata_map", custom}};
}

// Protobuf limits the nesting, and so the depth of this recursion.
void ListWeights(const onnx::GraphProto& graph, Json& all) {
  const auto note = [&](const onnx::TensorProto& tensor) {
    if (tensor.data_location() == onnx::TensorProto::EXTERNAL)
      all["has_external_data"] = true;
  };
  for (const auto& dense : graph.initializer()) {
    all["weights"].push_back(dense.name());
    note(dense);
  }
  for (const auto& sparse : graph.sparse_initializer()) {
    all["weights"].push_back(sparse.values().name());
    note(sparse.values());
  }
  for (const onnx::NodeProto& node : graph.node()) {
    if (node.op_type() == "Constant" && node.output_size() == 1)
      all["weights"].push_back(node.output(0));
    for (const onnx::AttributeProto& attribute : node.attribute()) {
      note(attribute.t());
      if (attribute.has_g()) ListWeights(attribute.g(), all);
    }
  }
}

}  // namespace

// Before IR version 4, every initializer had to be listed as an input.
bool HasDefaults(const onnx::ModelProto& model) {
  return model.ir_version() >= 4;
}

std::string DeclarationOf(const onnx::ModelProto& model) {
  Json all = {{"metadata", MetadataOf(model)}, {"inputs", Json::array()},
              {"outputs", Json::array()},      {"initializers", Json::array()},
              {"weights", Json::array()},      {"has_external_data", false}};
  ListWeights(model.graph(), all);
  absl::flat_hash_set<std::string> initialized;
  for (const auto& dense : model.graph().initializer())
    initialized.insert(dense.name());
  for (const auto& sparse : model.graph().sparse_initializer())
    initialized.insert(sparse.values().name());
  for (const onnx::ValueInfoProto& port : model.graph().input()) {
    if (!initialized.contains(port.name())) {
      all["inputs"].push_back(Describe(port));
    } else if (HasDefaults(model)) {
      all["initializers"].push_back(Describe(port));
    }
  }
  for (const onnx::ValueInfoProto& port : model.graph().output())
    all["outputs"].push_back(Describe(port));
  return all.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/false,
                  Json::error_handler_t::replace);
}

}  // namespace weft::onnx_import
