#include "frontends/onnx/file/read_model.h"

#include <onnx/onnx_pb.h>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "frontends/onnx/errors.h"
#include "frontends/onnx/file/declaration.h"
#include "frontends/onnx/file/decode_tensor.h"
#include "frontends/onnx/file/file_format.h"
#include "frontends/onnx/file/node_order.h"
#include "runtime/status_macros.h"
#include "runtime/system/file.h"

namespace weft::onnx_import {
namespace {

bool IsStandardDomain(const std::string& domain) {
  return domain.empty() || domain == "ai.onnx";
}

// The file's bytes go with this call, and only the message holds the weights.
absl::Status Parse(const ModelOrigin& origin, onnx::ModelProto& proto) {
  std::string contents;
  if (!origin.bytes) {
    WEFT_ASSIGN_OR_RETURN(contents, ReadFile(origin.path));
  }
  const std::string_view bytes = origin.bytes.value_or(contents);
  absl::Status status = CheckFileFormat(bytes);
  if (status.ok() &&
      !proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    status = Invalid("the model is corrupt");
  }
  return status.ok()
             ? status
             : Within(origin.path, absl::DataLossError(status.message()));
}

// Protobuf limits the nesting, and so the depth of this recursion.
absl::StatusOr<ValueType> ReadType(const onnx::TypeProto& type) {
  using enum ValueType::Kind;
  switch (type.value_case()) {
    case onnx::TypeProto::kTensorType: {
      WEFT_ASSIGN_OR_RETURN(
          const ElementType* const element,
          ElementTypeNumbered(type.tensor_type().elem_type()));
      return ValueType{kTensor, element};
    }
    case onnx::TypeProto::kSequenceType: {
      WEFT_ASSIGN_OR_RETURN(const ValueType item,
                            ReadType(type.sequence_type().elem_type()));
      if (!item.is_plain() && (item.kind != kMap || item.is_optional))
        return Lacking("sequences of ", item.ToString());
      return ValueType{item.kind == kMap ? kSequenceOfMaps : kSequence,
                       item.element, item.key};
    }
    case onnx::TypeProto::kMapType: {
      WEFT_ASSIGN_OR_RETURN(const ValueType value,
                            ReadType(type.map_type().value_type()));
      WEFT_ASSIGN_OR_RETURN(const ElementType* const key,
                            ElementTypeNumbered(type.map_type().key_type()));
      if (!value.is_plain()) return Lacking("maps to ", value.ToString());
      return ValueType{kMap, value.element, key};
    }
    case onnx::TypeProto::kOptionalType: {
      WEFT_ASSIGN_OR_RETURN(ValueType held,
                            ReadType(type.optional_type().elem_type()));
      held.is_optional = true;
      return held;
    }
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

ModelPort ReadPort(const std::string& name, const onnx::TypeProto& type) {
  ModelPort port = {name, ReadType(type), std::nullopt};
  const onnx::TypeProto& held =
      type.has_optional_type() ? type.optional_type().elem_type() : type;
  const onnx::TypeProto::Tensor& tensor =
      (held.has_sequence_type() ? held.sequence_type().elem_type() : held)
          .tensor_type();
  if (tensor.has_shape()) {
    port.dims.emplace();
    for (const auto& dim : tensor.shape().dim()) {
      port.dims->push_back(ReadDimension(dim));
    }
  }
  return port;
}

// Fields that are newer than the installed protos, by number.
constexpr int kNodeOverload = 8;
constexpr int kFunctionDefaults = 11;
constexpr int kFunctionOverload = 13;

// Newer protos know these fields, so there the message is read again without
// its schema.
std::vector<std::string> FieldsNumbered(
    int number, const google::protobuf::Message& message) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  const google::protobuf::UnknownFieldSet* fields =
      &reflection.GetUnknownFields(message);
  google::protobuf::UnknownFieldSet all;
  if (message.GetDescriptor()->FindFieldByNumber(number) != nullptr) {
    all.ParseFromString(message.SerializeAsString());
    fields = &all;
  }
  std::vector<std::string> values;
  for (int i = 0; i < fields->field_count(); ++i) {
    const google::protobuf::UnknownField& field = fields->field(i);
    if (field.number() == number &&
        field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED)
      values.emplace_back(field.length_delimited());
  }
  return values;
}

std::string TextNumbered(int number, const google::protobuf::Message& message) {
  const std::vector<std::string> values = FieldsNumbered(number, message);
  return values.empty() ? "" : values.back();
}

// Where the standard domain is listed several times, the highest version binds.
template <class Message>
std::optional<int64_t> OpsetOf(const Message& message) {
  std::optional<int64_t> highest;
  for (const onnx::OperatorSetIdProto& opset : message.opset_import()) {
    if (IsStandardDomain(opset.domain()) && highest < opset.version())
      highest = opset.version();
  }
  return highest;
}

// Protobuf limits the nesting, and so the depth of this recursion.
ModelGraph ReadGraph(onnx::GraphProto& proto, const ModelOrigin& origin);

ModelAttribute::Value ReadValue(onnx::AttributeProto& proto,
                                const ModelOrigin& origin) {
  const auto tensor_in = [&](auto* message) -> ModelAttribute::Value {
    absl::StatusOr<StoredTensor> tensor = DecodeTensor(*message, origin);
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
    case onnx::AttributeProto::STRINGS:
      return std::vector<std::string>(proto.strings().begin(),
                                      proto.strings().end());
    case onnx::AttributeProto::TYPE_PROTO:
      return ReadPort(proto.name(), proto.tp());
    case onnx::AttributeProto::GRAPH:
      return std::make_shared<const ModelGraph>(
          ReadGraph(*proto.mutable_g(), origin));
    default:
      return Invalid("it has the type ",
                     onnx::AttributeProto::AttributeType_Name(proto.type()));
  }
}

ModelNode ReadNode(onnx::NodeProto& proto, const ModelOrigin& origin) {
  ModelNode node = {
      .name = proto.name(),
      .op_type = proto.op_type(),
      .domain = IsStandardDomain(proto.domain()) ? "" : proto.domain(),
      .overload = TextNumbered(kNodeOverload, proto),
      .inputs = {proto.input().begin(), proto.input().end()},
      .outputs = {proto.output().begin(), proto.output().end()},
      .attributes = {}};
  for (onnx::AttributeProto& attribute : *proto.mutable_attribute()) {
    node.attributes.push_back({attribute.name(), ReadValue(attribute, origin),
                               attribute.ref_attr_name()});
  }
  return node;
}

ModelGraph ReadGraph(onnx::GraphProto& proto, const ModelOrigin& origin) {
  ModelGraph graph;
  for (const auto& port : proto.input())
    graph.inputs.push_back(ReadPort(port.name(), port.type()));
  for (const auto& port : proto.output())
    graph.outputs.push_back(ReadPort(port.name(), port.type()));
  for (onnx::TensorProto& dense : *proto.mutable_initializer())
    graph.initializers.push_back({dense.name(), DecodeTensor(dense, origin)});
  for (onnx::SparseTensorProto& sparse : *proto.mutable_sparse_initializer())
    graph.initializers.push_back(
        {sparse.values().name(), DecodeTensor(sparse, origin)});
  for (onnx::NodeProto& node : *proto.mutable_node())
    graph.nodes.push_back(ReadNode(node, origin));
  SortNodes(graph);
  return graph;
}

absl::StatusOr<ModelFunction> ReadFunction(onnx::FunctionProto& proto,
                                           const ModelOrigin& origin) {
  ModelFunction function;
  function.opset = OpsetOf(proto);
  function.attributes = {proto.attribute().begin(), proto.attribute().end()};
  for (const std::string& bytes : FieldsNumbered(kFunctionDefaults, proto)) {
    onnx::AttributeProto attribute;
    if (!attribute.ParseFromString(bytes))
      return Invalid(origin.path, ": the model is corrupt");
    function.attributes.push_back(attribute.name());
    function.defaults.push_back(
        {attribute.name(), ReadValue(attribute, origin), ""});
  }
  for (const std::string& name : proto.input())
    function.body.inputs.emplace_back().name = name;
  for (const std::string& name : proto.output())
    function.body.outputs.emplace_back().name = name;
  for (onnx::NodeProto& node : *proto.mutable_node())
    function.body.nodes.push_back(ReadNode(node, origin));
  SortNodes(function.body);
  return function;
}

}  // namespace

absl::StatusOr<Model> ReadModel(const ModelOrigin& origin) {
  onnx::ModelProto proto;
  WEFT_RETURN_IF_ERROR(Parse(origin, proto));
  Model model;
  model.declaration = DeclarationOf(proto);
  model.has_defaults = HasDefaults(proto);
  // Before models stated their opsets, there was only the first.
  model.opset = proto.opset_import().empty() ? 1 : OpsetOf(proto);
  model.graph = ReadGraph(*proto.mutable_graph(), origin);
  for (onnx::FunctionProto& function : *proto.mutable_functions()) {
    const std::array<std::string, 3> key = {
        IsStandardDomain(function.domain()) ? "" : function.domain(),
        function.name(), TextNumbered(kFunctionOverload, function)};
    if (model.functions.contains(key))
      return Invalid(origin.path, ": the function ", Quote(function.name()),
                     " is defined twice");
    WEFT_ASSIGN_OR_RETURN(model.functions[key], ReadFunction(function, origin));
  }
  return model;
}

absl::StatusOr<std::string> ReadDeclaration(const ModelOrigin& origin) {
  onnx::ModelProto proto;
  WEFT_RETURN_IF_ERROR(Parse(origin, proto));
  return DeclarationOf(proto);
}

}  // namespace weft::onnx_import
