#include "frontends/onnx/node_importer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_join.h"
#include "frontends/onnx/values/moved_elements.h"
#include "ir/text/printer.h"
#include "ops/formula/known_values.h"
#include "ops/type_rules.h"
#include "runtime/check.h"

namespace weft::onnx_import {
namespace {

std::map<std::string_view, OpImporter>& Importers() {
  static auto* const importers = new std::map<std::string_view, OpImporter>;
  return *importers;
}

}  // namespace

bool OpImporter::is_product() const {
  constexpr std::array kProducts = {"matrices", "convolutions", "attention",
                                    "recurrent", "quantisation"};
  return std::ranges::any_of(
      kProducts, [&](std::string_view name) { return family.ends_with(name); });
}

bool RegisterImporters(std::string_view family,
                       std::vector<OpImporter> importers) {
  for (OpImporter& importer : importers) {
    const std::string_view name = importer.op_type;
    importer.family = family;
    const bool is_new = Importers().emplace(name, std::move(importer)).second;
    WEFT_CHECK(is_new, "two importers are named ", name);
  }
  return true;
}

const std::map<std::string_view, OpImporter>& AllImporters() {
  return Importers();
}

NodeImporter::NodeImporter(const ModelNode& node, const NodeContext& context,
                           GraphValues inputs)
    : node_(node),
      context_(context),
      inputs_(std::move(inputs)),
      outputs_(node.outputs.size()),
      inputs_read_(inputs_.size()),
      attributes_read_(node.attributes.size()) {
  for (const std::string& name : node.outputs)
    outputs_wanted_.push_back(!name.empty());
}

GraphValues NodeImporter::Run(const OpImporter& importer) {
  const std::optional<TensorValue> moved =
      UnwrapMovedElements(importer.op_type, inputs_);
  importer.import(*this);
  CheckNothingIsLeft();
  for (GraphValue& output : outputs_) {
    if (moved && output) output = moved->With(output.AsArray());
  }
  return outputs_;
}

GraphValues NodeImporter::Delegate(std::string_view op_type, int64_t opset,
                                   GraphValues inputs, size_t count) {
  NodeImporter other(node_, context_, std::move(inputs));
  other.context_.opset = opset;
  other.outputs_.resize(count);
  other.outputs_wanted_.assign(count, true);
  other.attributes_read_ = attributes_read_;
  AllImporters().at(op_type).import(other);
  attributes_read_ = other.attributes_read_;
  return other.outputs_;
}

Array NodeImporter::Delegate(std::string_view op_type, int64_t opset,
                             const Arrays& inputs) {
  return Delegate(op_type, opset, {inputs.begin(), inputs.end()}, 1)[0]
      .AsArray();
}

void NodeImporter::CheckNothingIsLeft() const {
  const auto lacks = [&](const auto&... what) {
    // ONNX Runtime adds to its own ops without a new version.
    if (!node_.domain.empty())
      Unsupported(node_.FullType(), " with the ", what...);
    Fail(node_.op_type, " of opset ", context_.opset, " has no ", what...);
  };
  for (size_t i = 0; i < attributes_read_.size(); ++i) {
    if (!attributes_read_[i])
      lacks("attribute ", Quote(node_.attributes[i].name));
  }
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (inputs_[i] && !inputs_read_[i]) lacks("input ", i);
  }
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (HasOutput(i) && !outputs_[i]) lacks("output ", i);
  }
}

GraphValue NodeImporter::OptionalAnyInput(size_t index) {
  if (index >= inputs_.size()) return {};
  inputs_read_[index] = true;
  return inputs_[index];
}

GraphValue NodeImporter::AnyInput(size_t index) {
  const GraphValue input = OptionalAnyInput(index);
  if (!input) Fail("input ", index, " is missing");
  return input;
}

GraphValues NodeImporter::AnyInputsFrom(size_t first) {
  GraphValues all;
  for (size_t i = first;
       i < std::max<size_t>(inputs_.size(), first == 0 ? 1 : 0); ++i)
    all.push_back(AnyInput(i));
  return all;
}

Array NodeImporter::OptionalInput(size_t index) {
  return OptionalAnyInput(index).AsArray();
}

Array NodeImporter::Input(size_t index) { return AnyInput(index).AsArray(); }

Arrays NodeImporter::InputsFrom(size_t first) {
  return AsArrays(AnyInputsFrom(first));
}

Array NodeImporter::ScalarInput(size_t index) {
  const Array input = Input(index);
  if (AsInt(input.size()).value_or(1) != 1)
    Fail("input ", index, " must be a scalar, but is ",
         Print(input.expr().type()));
  return input.Reshape({});
}

Array NodeImporter::OptionalScalarInput(size_t index) {
  return OptionalInput(index) ? ScalarInput(index) : Array();
}

Dim NodeImporter::IntegerInput(size_t index) {
  const Array input = ScalarInput(index);
  if (!IsSigned(input.dtype()))
    Fail("input ", index, " must be an integer, but is ",
         Print(input.expr().type()));
  return input.Element();
}

Dims NodeImporter::ListInput(size_t index, std::string_view what) {
  const Array input = Input(index);
  if (!IsSigned(input.dtype()) || input.rank() > 1)
    Fail("the ", what, " must be a list of integers, not ",
         Print(input.expr().type()));
  std::optional<int64_t> length = AsInt(input.size());
  if (!length && expects_single_entries_ &&
      !Assume(Ne(input.size(), 1),
              absl::StrCat(what, " has other than one entry"),
              /*is_rare=*/true))
    length = 1;
  if (!length)
    UnsupportedBeforeCall(node_.op_type, " whose ", what,
                          " has a length that is known only at run time, "
                          "unless --dim or --shape fixes it");
  // Only a list with an entry for each output is longer than one of pads.
  if (*length > std::max(formula::kMaxKnownElements, std::ssize(outputs_)))
    Fail("the ", what, " cannot have ", *length, " entries");
  Dims values;
  for (int64_t i = 0; i < *length; ++i) values.emplace_back(input.Element(i));
  return values;
}

std::optional<Dims> NodeImporter::FindList(std::string_view name, int64_t opset,
                                           size_t index) {
  if (Since(opset) ? !OptionalInput(index) : !Has(name)) return std::nullopt;
  return RequiredList(name, opset, index);
}

Dims NodeImporter::RequiredList(std::string_view name, int64_t opset,
                                size_t index) {
  return Since(opset) ? ListInput(index, name) : ToDims(Required<Ints>(name));
}

bool NodeImporter::Has(std::string_view name) const {
  return std::ranges::count(node_.attributes, name, &ModelAttribute::name) > 0;
}

void NodeImporter::FailOnAttribute(std::string_view name,
                                   std::string_view fault) {
  Fail("the attribute ", Quote(name), " ", fault);
}

const ModelAttribute::Value* NodeImporter::Read(std::string_view name) {
  const ModelAttribute::Value* value = nullptr;
  for (size_t i = 0; i < node_.attributes.size(); ++i) {
    if (node_.attributes[i].name != name) continue;
    if (value != nullptr) FailOnAttribute(name, "is repeated");
    attributes_read_[i] = true;
    value = &node_.attributes[i].value;
  }
  if (const auto* fault = std::get_if<absl::Status>(value)) {
    Check(absl::IsUnimplemented(*fault)
              ? *fault
              : Within("the attribute " + Quote(name), *fault));
  }
  return value;
}

int64_t NodeImporter::Int(std::string_view name, int64_t otherwise) {
  return Find<int64_t>(name).value_or(otherwise);
}

int64_t NodeImporter::Positive(std::string_view name,
                               std::optional<int64_t> otherwise) {
  const int64_t value =
      otherwise ? Int(name, *otherwise) : Required<int64_t>(name);
  if (value < 1 || value > kMaxWindowAttribute)
    FailOnAttribute(name,
                    absl::StrCat("must be from 1 to ", kMaxWindowAttribute,
                                 ", but is ", value));
  return value;
}

Ints NodeImporter::PerAxis(std::string_view name, int64_t length,
                           int64_t least) {
  Ints values = Find<Ints>(name).value_or(Ints());
  if (values.empty()) values.assign(length, least);
  const auto in_range = [&](int64_t value) {
    return value >= least && value <= kMaxWindowAttribute;
  };
  if (std::ssize(values) != length || !std::ranges::all_of(values, in_range)) {
    FailOnAttribute(name, absl::StrCat("must be ", length, " numbers from ",
                                       least, " to ", kMaxWindowAttribute,
                                       ", not ", Format(ToDims(values))));
  }
  return values;
}

double NodeImporter::Float(std::string_view name, float otherwise) {
  return Find<double>(name).value_or(otherwise);
}

bool NodeImporter::Flag(std::string_view name, bool otherwise) {
  return Int(name, otherwise ? 1 : 0) != 0;
}

std::string_view NodeImporter::Choice(
    std::string_view name, std::initializer_list<std::string_view> choices) {
  const std::optional<std::string> given = Find<std::string>(name);
  const auto* const chosen = given && !given->empty()
                                 ? std::ranges::find(choices, *given)
                                 : choices.begin();
  if (chosen == choices.end())
    FailOnAttribute(
        name, absl::StrCat("is ", Quote(given.value_or("")),
                           ", and not one of ", absl::StrJoin(choices, ", ")));
  return *chosen;
}

DType NodeImporter::TypeAttribute(std::string_view name, DType otherwise) {
  const int64_t code = Int(name, 0);
  return code == 0 ? otherwise : Check(DecodeDType(code));
}

GraphValues NodeImporter::CallGraph(std::string_view name,
                                    const GraphValues& args, const Dim& step) {
  return context_.import_graph(
      *Required<Subgraph>(name), args,
      step ? Join({context_.steps, {step}}) : context_.steps);
}

bool NodeImporter::HasOutput(size_t index) const {
  return index < outputs_wanted_.size() && outputs_wanted_[index];
}

void NodeImporter::SetOutput(const GraphValue& value, size_t index) {
  if (HasOutput(index)) outputs_[index] = value;
}

void NodeImporter::SetAnyOutputs(const GraphValues& values) {
  for (size_t i = 0; i < values.size(); ++i) SetOutput(values[i], i);
}

void NodeImporter::SetOutputs(const Arrays& values) {
  for (size_t i = 0; i < values.size(); ++i) SetOutput(values[i], i);
}

}  // namespace weft::onnx_import
