#include "frontends/onnx/model.h"

#include <onnx/onnx_pb.h>

#include <memory>
#include <utility>

#include "frontends/onnx/decode_tensor.h"
#include "frontends/onnx/errors.h"
#include "frontends/onnx/file_format.h"
#include "runtime/file.h"
#include "runtime/status_macros.h"

namespace weft::onnx_import {
namespace {

bool IsStandardDomain(const std::string& domain) {
  return domain.empty() || domain == "ai.onnx";
}

// The mapping ends with this call, and only the message holds the weights.
absl::Status Parse(const std::string& path, onnx::ModelProto& proto) {
  WEFT_ASSIGN_OR_RETURN(const auto file, MappedFile::Open(path));
  const std::string_view bytes = file->contents();
  absl::Status status = CheckFileFormat(bytes);
  if (status.ok() &&
      !proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    status = Invalid("the model is corrupt");
  }
  return status.ok() ? status : Within(path, status);
}

absl::StatusOr<DType> ElementTypeOf(const onnx::TypeProto& type) {
  switch (type.value_case()) {
    case onnx::TypeProto::kTensorType:
      return DecodeDType(type.tensor_type().elem_type());
    case onnx::TypeProto::kSequenceType:
      return Lacking("sequences");
    case onnx::TypeProto::kMapType:
      return Lacking("maps");
    case onnx::TypeProto::kOptionalType:
      return Lacking("optional values");
    case onnx::TypeProto::VALUE_NOT_SET:
      return Invalid("it has no type");
    default:
      return Lacking("sparse or opaque values");
  }
}

ModelDimension ReadDimension(const onnx::TensorShapeProto::Dimension& dim) {
  // Some exporters write -1 or "?" for a dimension that has no name.
  if (dim.has_dim_value() && dim.dim_value() >= 0) return dim.dim_value();
  if (dim.dim_param().empty() || dim.dim_param() == "?") return {};
  return dim.dim_param();
}

ModelPort ReadPort(const onnx::ValueInfoProto& proto) {
  ModelPort port = {proto.name(), ElementTypeOf(proto.type()), std::nullopt};
  if (proto.type().tensor_type().has_shape()) {
    port.dims.emplace();
    for (const auto& dim : proto.type().tensor_type().shape().dim()) {
      port.dims->push_back(ReadDimension(dim));
    }
  }
  return port;
}

ModelAttribute::Value ReadValue(onnx::AttributeProto& proto,
                                const std::string& path) {
  const auto tensor_in = [&](auto* message) -> ModelAttribute::Value {
    absl::StatusOr<Tensor> tensor = DecodeTensor(*message, path);
    if (!tensor.ok()) return tensor.status();
    return *std::move(tensor);
  };
  switch (proto.type()) {
    case onnx::AttributeProto::INT:
      return proto.i();
    case onnx::AttributeProto::FLOAT:
      return double{proto.f()};
    case onnx::AttributeProto::STRING:
      return proto.s();
    case onnx::AttributeProto::TENSOR:
      return tensor_in(proto.mutable_t());
    case onnx::AttributeProto::SPARSE_TENSOR:
      return tensor_in(proto.mutable_sparse_tensor());
    case onnx::AttributeProto::INTS:
      return std::vector<int64_t>(proto.ints().begin(), proto.ints().end());
    case onnx::AttributeProto::FLOATS:
      return std::vector<double>(proto.floats().begin(), proto.floats().end());
    default:
      return Invalid("it has the type ",
                     onnx::AttributeProto::AttributeType_Name(proto.type()));
  }
}

ModelNode ReadNode(onnx::NodeProto& proto, const std::string& path) {
  ModelNode node = {
      .name = proto.name(),
      .op_type = proto.op_type(),
      .domain = IsStandardDomain(proto.domain()) ? "" : proto.domain(),
      .inputs = {proto.input().begin(), proto.input().end()},
      .outputs = {proto.output().begin(), proto.output().end()},
      .attributes = {}};
  for (onnx::AttributeProto& attribute : *proto.mutable_attribute()) {
    node.attributes.push_back({attribute.name(), ReadValue(attribute, path)});
  }
  return node;
}

}  // namespace

absl::StatusOr<Model> ReadModel(const std::string& path) {
  onnx::ModelProto proto;
  WEFT_RETURN_IF_ERROR(Parse(path, proto));
  Model model;
  // Before models stated their opsets, there was only the first.
  if (proto.opset_import().empty()) model.opset = 1;
  for (const onnx::OperatorSetIdProto& opset : proto.opset_import()) {
    if (IsStandardDomain(opset.domain())) model.opset = opset.version();
  }
  onnx::GraphProto& graph = *proto.mutable_graph();
  for (const auto& port : graph.input()) model.inputs.push_back(ReadPort(port));
  for (const auto& port : graph.output()) {
    model.outputs.push_back(ReadPort(port));
  }
  for (onnx::TensorProto& dense : *graph.mutable_initializer()) {
    model.initializers.push_back({dense.name(), DecodeTensor(dense, path)});
  }
  for (onnx::SparseTensorProto& sparse : *graph.mutable_sparse_initializer()) {
    model.initializers.push_back(
        {sparse.values().name(), DecodeTensor(sparse, path)});
  }
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    model.nodes.push_back(ReadNode(node, path));
  }
  return model;
}

}  // namespace weft::onnx_import
