#include "frontends/onnx/bind.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "frontends/onnx/bound_importer.h"
#include "frontends/onnx/file/element_types.h"
#include "ir/op.h"
#include "ops/own/usage.h"
#include "runtime/check.h"

namespace weft {
namespace onnx_import {
namespace {

using Names = std::vector<std::string>;

struct Bindings {
  std::mutex mutex;
  // By domain and type.
  std::map<std::pair<std::string, std::string>, Names> ops;
};

Bindings& AllBindings() {
  static auto* const bindings = new Bindings;
  return *bindings;
}

Expr ReadAttribute(NodeImporter& node, const AttributeSpec& spec) {
  switch (spec.kind) {
    case AttributeKind::kBool:
      return Bool(node.Flag(spec.name));
    case AttributeKind::kInt:
      return Index(node.Required<int64_t>(spec.name));
    case AttributeKind::kFloat:
      return Real(node.Required<double>(spec.name));
    case AttributeKind::kInts:
      return Shape::Of(node.Required<Ints>(spec.name));
    case AttributeKind::kString:
      return String(node.Required<std::string>(spec.name));
    case AttributeKind::kType:
      return TypeValue(
          ScalarType(Check(DecodeDType(node.Required<int64_t>(spec.name)))));
  }
  WEFT_UNREACHABLE();
}

void ImportAsCalls(const Names& ops, NodeImporter& node) {
  Arrays operands;
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (!node.OptionalInput(i)) continue;
    // Only the last inputs can be left out, so this refuses any gap.
    while (operands.size() <= i)
      operands.push_back(node.Input(operands.size()));
  }
  for (size_t output = 0; output < ops.size(); ++output) {
    std::vector<Attribute> attributes;
    for (const AttributeSpec& spec : FindOp(ops[output])->attributes) {
      if (node.Has(spec.name))
        attributes.emplace_back(std::string(spec.name),
                                ReadAttribute(node, spec));
    }
    if (node.HasOutput(output))
      node.SetOutput(Apply(ops[output], operands, attributes), output);
  }
}

absl::Status CheckBinding(const ModelNode& node, const Names& ops) {
  if (node.op_type.empty()) return Invalid("its type has no name");
  if (AllImporters().contains(node.FullType())) {
    return Invalid(
        "Weft already imports it; give your op a domain of its own, or "
        "replace its calls with a pass");
  }
  if (ops.empty()) return Invalid("it needs an op for each output");
  for (const std::string& name : ops) {
    const OpDefinition* const op = FindOp(name);
    if (op == nullptr)
      return Invalid("there is no op `", name, "`; define it first");
    const auto is_tensor = [](const OperandSpec& operand) {
      return operand.kind == OperandKind::kTensor;
    };
    if (op->pattern == OpPattern::kIntrinsic ||
        !std::ranges::all_of(op->operands, is_tensor)) {
      return Invalid("`", name,
                     "` takes or gives more than tensors; call it from a "
                     "formula, and bind that");
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::optional<OpImporter> BoundImporterFor(const ModelNode& node) {
  Bindings& bindings = AllBindings();
  const std::scoped_lock lock(bindings.mutex);
  const auto found = bindings.ops.find({node.domain, node.op_type});
  if (found == bindings.ops.end()) return std::nullopt;
  ++own_ops::uses;
  return OpImporter{"", 1, std::bind_front(ImportAsCalls, found->second)};
}

}  // namespace onnx_import

absl::Status BindOnnx(std::string_view domain, std::string_view op_type,
                      std::vector<std::string> ops) {
  onnx_import::ModelNode node;
  node.op_type = op_type;
  if (domain != "ai.onnx") node.domain = domain;
  const absl::Status status = onnx_import::CheckBinding(node, ops);
  if (!status.ok()) {
    return onnx_import::Within(
        "cannot bind the ONNX op " + onnx_import::Quote(node.FullType()),
        status);
  }
  onnx_import::Bindings& bindings = onnx_import::AllBindings();
  const std::scoped_lock lock(bindings.mutex);
  std::vector<std::string>& bound = bindings.ops[{node.domain, node.op_type}];
  if (!bound.empty() && bound != ops) ++own_ops::replacements;
  ++own_ops::uses;
  bound = std::move(ops);
  return absl::OkStatus();
}

std::string BoundOnnxNames() {
  onnx_import::Bindings& bindings = onnx_import::AllBindings();
  const std::scoped_lock lock(bindings.mutex);
  std::string names;
  for (const auto& [name, ops] : bindings.ops) {
    absl::StrAppend(&names, onnx_import::Quote(name.first),
                    onnx_import::Quote(name.second));
  }
  return names;
}

}  // namespace weft
