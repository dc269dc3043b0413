#include "frontends/onnx/export/write_model.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <limits>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "frontends/onnx/export/builder.h"
#include "runtime/system/file.h"

namespace weft::onnx_export {
namespace {

// Protobuf reads no message of 2 GiB. This leaves room for the nodes.
constexpr int64_t kMostInlineBytes = int64_t{15} << 27;
// Shape inference reads small constants, and cannot if they are external.
constexpr int64_t kLeastExternalBytes = 1024;
// External tensors start on a page, so that a reader can map them.
constexpr std::array<char, 4096> kPageOfZeros = {};

std::string_view BytesOf(const Tensor& tensor) {
  return {tensor.data_as<const char>(),
          static_cast<size_t>(tensor.byte_size())};
}

class NameTable {
 public:
  // `hint`, with a number if that is taken.
  std::string Take(const std::string& hint) {
    std::string name = hint;
    while (!suffixes_.try_emplace(name, 0).second)
      name = absl::StrCat(hint, "_", ++suffixes_[hint]);
    return name;
  }

 private:
  absl::flat_hash_map<std::string, int> suffixes_;
};

class ModelWriter {
 public:
  explicit ModelWriter(const Model& model)
      : model_(model),
        is_live_(model.values.size()),
        names_(model.values.size()) {
    MarkLive(model.graph);
    // Ports have the first claim to a name, and weights the second.
    for (const auto* ports : {&model.graph.inputs, &model.graph.outputs}) {
      for (const Port& port : *ports) NameOf(port.value);
    }
    for (int value = 0; value < std::ssize(model.values); ++value) {
      if (!is_live_[value] || !model.values[value].constant.defined()) continue;
      constants_.push_back(value);
      if (!model.values[value].name.empty()) NameOf(value);
    }
  }

  absl::Status Write(const std::string& path, int64_t max_inline_bytes) {
    onnx::ModelProto proto;
    // Opset 22 came with version 10 of the format, and each later one with the
    // next version.
    proto.set_ir_version(std::max<int64_t>(model_.opset, 22) - 12);
    proto.set_producer_name("weft");
    onnx::OperatorSetIdProto& opset = *proto.add_opset_import();
    opset.set_domain("");
    opset.set_version(model_.opset);
    WriteGraph(model_.graph, model_.name, *proto.mutable_graph());

    int64_t total = 0;
    for (const int value : constants_)
      total += model_.values[value].constant.byte_size();
    const bool is_large = total > std::min(max_inline_bytes, kMostInlineBytes);
    FileContents data = {path + ".data", {}};
    for (const int value : constants_)
      WriteConstant(value, is_large ? &data : nullptr,
                    *proto.mutable_graph()->add_initializer());
    if (proto.ByteSizeLong() > std::numeric_limits<int32_t>::max())
      return absl::UnimplementedError(
          "cannot export a graph that takes 2 GiB without its weights");

    const std::string bytes = proto.SerializeAsString();
    std::vector<FileContents> files;
    if (!data.pieces.empty()) files.push_back(std::move(data));
    files.push_back({path, {bytes}});
    return WriteFilesAtomically(files);
  }

 private:
  bool IsLive(const GraphNode& node) const {
    return std::ranges::any_of(node.outputs,
                               [&](int value) { return is_live_[value]; });
  }

  void MarkLive(const Graph& graph) {
    for (const Port& port : graph.outputs) is_live_[port.value] = true;
    for (size_t i = graph.nodes.size(); i-- > 0;) {
      const GraphNode& node = graph.nodes[i];
      if (!IsLive(node)) continue;
      for (const int value : node.inputs) {
        if (value != kNoValue) is_live_[value] = true;
      }
      for (const NodeAttribute& attribute : node.attributes) {
        if (const auto* inner = std::get_if<Subgraph>(&attribute.value))
          MarkLive(**inner);
      }
    }
  }

  const std::string& NameOf(int value) {
    const ValueInfo& info = model_.values[value];
    if (names_[value].empty()) {
      const char* unnamed = info.constant.defined() ? "constant" : "t";
      names_[value] =
          value_names_.Take(info.name.empty() ? unnamed : info.name);
    }
    return names_[value];
  }

  void WritePort(const Port& port, onnx::ValueInfoProto& proto) {
    proto.set_name(NameOf(port.value));
    onnx::TypeProto::Tensor& type =
        *proto.mutable_type()->mutable_tensor_type();
    type.set_elem_type(static_cast<int32_t>(port.element_type));
    if (!port.dims) return;
    onnx::TensorShapeProto& shape = *type.mutable_shape();
    for (const PortDimension& dim : *port.dims) {
      onnx::TensorShapeProto::Dimension& written = *shape.add_dim();
      if (const auto* number = std::get_if<int64_t>(&dim)) {
        written.set_dim_value(*number);
      } else if (!std::get<std::string>(dim).empty()) {
        written.set_dim_param(std::get<std::string>(dim));
      }
    }
  }

  void WriteAttribute(const NodeAttribute& attribute,
                      onnx::AttributeProto& proto) {
    proto.set_name(attribute.name);
    if (const auto* number = std::get_if<int64_t>(&attribute.value)) {
      proto.set_type(onnx::AttributeProto::INT);
      proto.set_i(*number);
    } else if (const auto* real = std::get_if<double>(&attribute.value)) {
      proto.set_type(onnx::AttributeProto::FLOAT);
      proto.set_f(static_cast<float>(*real));
    } else if (const auto* text = std::get_if<std::string>(&attribute.value)) {
      proto.set_type(onnx::AttributeProto::STRING);
      proto.set_s(*text);
    } else if (const auto* list = std::get_if<Ints>(&attribute.value)) {
      proto.set_type(onnx::AttributeProto::INTS);
      proto.mutable_ints()->Add(list->begin(), list->end());
    } else {
      proto.set_type(onnx::AttributeProto::GRAPH);
      WriteGraph(*std::get<Subgraph>(attribute.value), attribute.name,
                 *proto.mutable_g());
    }
  }

  void WriteGraph(const Graph& graph, const std::string& name,
                  onnx::GraphProto& proto) {
    proto.set_name(name);
    for (const Port& port : graph.inputs) WritePort(port, *proto.add_input());
    for (const GraphNode& node : graph.nodes) {
      if (!IsLive(node)) continue;
      onnx::NodeProto& written = *proto.add_node();
      written.set_op_type(node.op);
      written.set_name(
          node_names_.Take(node.name.empty() ? node.op : node.name));
      for (const int value : node.inputs)
        written.add_input(value == kNoValue ? "" : NameOf(value));
      for (const int value : node.outputs) written.add_output(NameOf(value));
      for (const NodeAttribute& attribute : node.attributes)
        WriteAttribute(attribute, *written.add_attribute());
    }
    for (const Port& port : graph.outputs) WritePort(port, *proto.add_output());
  }

  // `data` is null unless there is to be external data.
  void WriteConstant(int value, FileContents* data, onnx::TensorProto& proto) {
    const Tensor& tensor = model_.values[value].constant;
    proto.set_name(NameOf(value));
    proto.set_data_type(static_cast<int32_t>(ElementCode(tensor.dtype())));
    proto.mutable_dims()->Add(tensor.shape().begin(), tensor.shape().end());
    if (data == nullptr || tensor.byte_size() < kLeastExternalBytes) {
      proto.set_raw_data(std::string(BytesOf(tensor)));
      return;
    }
    const size_t padding = -data_bytes_ % kPageOfZeros.size();
    data->pieces.emplace_back(kPageOfZeros.data(), padding);
    data->pieces.push_back(BytesOf(tensor));
    const auto describe = [&](const char* key, const std::string& text) {
      onnx::StringStringEntryProto& entry = *proto.add_external_data();
      entry.set_key(key);
      entry.set_value(text);
    };
    proto.set_data_location(onnx::TensorProto::EXTERNAL);
    describe("location", std::filesystem::path(data->path).filename());
    describe("offset", absl::StrCat(data_bytes_ + padding));
    describe("length", absl::StrCat(tensor.byte_size()));
    data_bytes_ += padding + tensor.byte_size();
  }

  const Model& model_;
  std::vector<bool> is_live_;
  std::vector<std::string> names_;
  std::vector<int> constants_;
  NameTable value_names_;
  NameTable node_names_;
  size_t data_bytes_ = 0;
};

}  // namespace

absl::Status WriteModel(const Model& model, const std::string& path,
                        int64_t max_inline_bytes) {
  return ModelWriter(model).Write(path, max_inline_bytes);
}

}  // namespace weft::onnx_export
