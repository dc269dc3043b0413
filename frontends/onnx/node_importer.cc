#include "frontends/onnx/node_importer.h"

#include <algorithm>
#include <map>

#include "frontends/onnx/known_values.h"
#include "ir/arithmetic.h"
#include "ir/ops/formulas.h"
#include "ir/polynomial.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"

namespace weft::onnx_import {
namespace {

struct Abandoned {
  absl::Status status;
};

std::map<std::string_view, OpImporter>& Importers() {
  static auto* const importers = new std::map<std::string_view, OpImporter>;
  return *importers;
}

}  // namespace

bool RegisterImporters(std::vector<OpImporter> importers) {
  for (OpImporter& importer : importers) {
    const std::string_view name = importer.op_type;
    const bool is_new = Importers().emplace(name, std::move(importer)).second;
    WEFT_CHECK(is_new, "two importers are named ", name);
  }
  return true;
}

const OpImporter* FindImporter(std::string_view op_type) {
  const auto found = Importers().find(op_type);
  return found == Importers().end() ? nullptr : &found->second;
}

NodeImporter::NodeImporter(const ModelNode& node, int64_t opset,
                           std::vector<Expr> inputs, GraphSink& sink)
    : node_(node),
      opset_(opset),
      inputs_(std::move(inputs)),
      sink_(sink),
      inputs_read_(inputs_.size()),
      attributes_read_(node.attributes.size()),
      outputs_set_(node.outputs.size()) {}

absl::Status NodeImporter::Run(const OpImporter& importer) {
  try {
    importer.import(*this);
    CheckNothingIsLeft();
  } catch (const Abandoned& abandoned) {
    return abandoned.status;
  }
  return absl::OkStatus();
}

void NodeImporter::Abandon(absl::Status status) {
  throw Abandoned{std::move(status)};
}

void NodeImporter::CheckNothingIsLeft() const {
  const auto lacks = [&](const auto&... what) {
    Fail(node_.op_type, " of opset ", opset_, " has no ", what...);
  };
  for (size_t i = 0; i < attributes_read_.size(); ++i) {
    if (!attributes_read_[i]) {
      lacks("attribute ", Quote(node_.attributes[i].name));
    }
  }
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (inputs_[i] && !inputs_read_[i]) lacks("input ", i);
  }
  for (size_t i = 0; i < outputs_set_.size(); ++i) {
    if (HasOutput(i) && !outputs_set_[i]) lacks("output ", i);
  }
}

Expr NodeImporter::OptionalInput(size_t index) {
  if (index >= inputs_.size()) return {};
  inputs_read_[index] = true;
  return inputs_[index];
}

Expr NodeImporter::Input(size_t index) {
  Expr input = OptionalInput(index);
  if (!input) Fail("input ", index, " is missing");
  return input;
}

std::vector<Expr> NodeImporter::AllInputs() {
  std::vector<Expr> all = {Input(0)};
  while (all.size() < inputs_.size()) all.push_back(Input(all.size()));
  return all;
}

Expr NodeImporter::OptionalScalarInput(size_t index) {
  const Expr input = OptionalInput(index);
  if (!input) return input;
  if (AsInt(Product(DimsOf(input))) != 1) {
    Fail("input ", index, " must be a scalar, but is ", Print(input.type()));
  }
  return Reshape(input, {});
}

std::vector<Expr> NodeImporter::DimsInput(size_t index, std::string_view what) {
  const Expr input = Input(index);
  if (!IsSigned(input.dtype()) || DimsOf(input).size() > 1) {
    Fail("the ", what, " must be a list of integers, not ",
         Print(input.type()));
  }
  const std::optional<int64_t> length = AsInt(Product(DimsOf(input)));
  if (length == 0) return {};
  if (length > kMaxKnownElements) {
    Fail("the ", what, " cannot have ", *length, " entries");
  }
  std::optional<std::vector<Expr>> values = KnownElements(input);
  if (!values) Unsupported(node_.op_type, " with run-time ", what);
  for (Expr& value : *values) value = CastTo(DType::kIndex, value);
  return *std::move(values);
}

std::vector<int64_t> NodeImporter::IntsInput(size_t index,
                                             std::string_view what) {
  const auto numbers = Shape(DimsInput(index, what)).constants();
  if (!numbers) Unsupported(node_.op_type, " with symbolic ", what);
  return *numbers;
}

std::optional<std::vector<int64_t>> NodeImporter::OptionalIntsInput(
    size_t index, std::string_view what) {
  if (!OptionalInput(index)) return std::nullopt;
  return IntsInput(index, what);
}

bool NodeImporter::Has(std::string_view name) const {
  return std::ranges::count(node_.attributes, name, &ModelAttribute::name) > 0;
}

const ModelAttribute::Value* NodeImporter::Read(std::string_view name) {
  const ModelAttribute::Value* value = nullptr;
  for (size_t i = 0; i < node_.attributes.size(); ++i) {
    if (node_.attributes[i].name != name) continue;
    if (value != nullptr) Fail("the attribute ", Quote(name), " is repeated");
    attributes_read_[i] = true;
    value = &node_.attributes[i].value;
  }
  if (const auto* fault = std::get_if<absl::Status>(value)) {
    Abandon(absl::IsUnimplemented(*fault)
                ? *fault
                : Within("the attribute " + Quote(name), *fault));
  }
  return value;
}

bool NodeImporter::Flag(std::string_view name, bool otherwise) {
  return Int(name, otherwise ? 1 : 0) != 0;
}

Expr NodeImporter::Apply(std::string_view op, List<Expr> args,
                         List<Attribute> attributes) {
  return FoldIfKnown(Check(MakeOpCall(op, args, attributes)));
}

Expr NodeImporter::Cast(const Expr& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  return Apply("cast", {x}, {{"to", TypeValue(ScalarType(dtype))}});
}

Expr NodeImporter::Reshape(const Expr& x, List<Expr> dims) {
  if (SameDimensions(DimsOf(x), dims)) return x;
  std::vector<Expr> canonical;
  for (const Expr& dim : dims) canonical.push_back(CanonicalDimension(dim));
  const Call call = Check(MakeOpCall("reshape", {x, Shape(canonical)}));
  const auto shape = call.type().As<TensorType>().static_shape();
  if (x.Is<Constant>() && shape) {
    return Constant(x.As<Constant>().tensor().Reshaped(*shape));
  }
  return FoldIfKnown(call);
}

Expr NodeImporter::Widen(const Expr& x) {
  return Cast(x, WorkingDType(x.dtype()));
}

Expr NodeImporter::MakeConstant(Tensor tensor) {
  if (tensor.shape().size() > kMaxRank) Unsupported("a rank over ", kMaxRank);
  return Constant(std::move(tensor));
}

bool NodeImporter::HasOutput(size_t index) const {
  return index < node_.outputs.size() && !node_.outputs[index].empty();
}

Expr NodeImporter::SetOutput(Expr value, size_t index) {
  if (!HasOutput(index)) return value;
  outputs_set_[index] = true;
  return Check(sink_.Define(node_.outputs[index], std::move(value)));
}

void NodeImporter::Require(Expr condition, std::string message) {
  Check(sink_.Require(std::move(condition), std::move(message)));
}

}  // namespace weft::onnx_import
