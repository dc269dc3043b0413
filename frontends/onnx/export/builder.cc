#include "frontends/onnx/export/builder.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <optional>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "frontends/onnx/file/element_types.h"
#include "runtime/check.h"
#include "runtime/numbers/arithmetic.h"

namespace weft::onnx_export {
namespace {

using formula::Check;

constexpr int64_t kOldestOpset = 21;
// Protobuf reads messages 100 deep, and each graph takes three of those.
constexpr size_t kMaxNesting = 30;
constexpr int64_t kMostComparedBytes = 256;

// Equal for nodes that compute the same. Empty for one that has a subgraph, or
// that has no inputs and so is random.
std::optional<std::string> KeyOf(const GraphNode& node) {
  if (node.inputs.empty()) return std::nullopt;
  std::string key = absl::StrCat(node.op, " ", absl::StrJoin(node.inputs, ","));
  for (const auto& [name, value] : node.attributes) {
    absl::StrAppend(&key, " ", name, "=");
    if (const auto* number = std::get_if<int64_t>(&value)) {
      absl::StrAppend(&key, *number);
    } else if (const auto* real = std::get_if<double>(&value)) {
      absl::StrAppend(&key, std::bit_cast<int64_t>(*real));
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      key += *text;
    } else if (const auto* list = std::get_if<Ints>(&value)) {
      key += absl::StrJoin(*list, ",");
    } else {
      return std::nullopt;
    }
  }
  return key;
}

}  // namespace

int64_t ElementCode(std::string_view name) {
  const onnx_import::ElementType* type = onnx_import::ElementTypeNamed(name);
  WEFT_CHECK(type != nullptr);
  // The types stand in one table, in the order of their codes.
  return type - onnx_import::ElementTypeNamed("undefined");
}

int64_t ElementCode(DType dtype) {
  return ElementCode(onnx_import::ElementTypeOf(dtype)->name);
}

Tensor Value::known() const { return builder->InfoOf(*this).constant; }

Value Value::Like(double number) const {
  return builder->Number(dtype, number);
}

Builder::Builder() : scopes_(1) { model_.opset = kOldestOpset; }

Value Builder::NewValue(DType dtype, ValueInfo info) {
  model_.values.push_back(std::move(info));
  return {this, static_cast<int>(model_.values.size() - 1),
          dtype == DType::kIndex ? DType::kI64 : dtype};
}

Value Builder::Input(DType dtype, Port port) {
  const Value value = NewValue(dtype);
  port.value = value.id;
  scopes_.back().graph.inputs.push_back(std::move(port));
  return value;
}

Value Builder::Input(DType dtype, size_t rank) {
  return Input(dtype, Port{.element_type = ElementCode(dtype),
                           .dims = std::vector<PortDimension>(rank)});
}

Value Builder::Constant(const Tensor& tensor, const std::string& name) {
  std::string key = absl::StrCat(ElementCode(tensor.dtype()), " ",
                                 absl::StrJoin(tensor.shape(), ","), " ");
  if (name.empty() && tensor.byte_size() <= kMostComparedBytes) {
    key.append("=").append(tensor.data_as<const char>(), tensor.byte_size());
  } else {
    absl::StrAppend(&key, std::bit_cast<uintptr_t>(tensor.data()), " ", name);
  }
  Value& value = constants_[key];
  if (!value) value = NewValue(tensor.dtype(), {name, tensor});
  return value;
}

Value Builder::Number(DType dtype, Scalar value) {
  Tensor tensor = Check(Tensor::Allocate(dtype, {}));
  tensor.Set(0, value);
  return Constant(tensor);
}

Value Builder::Number(DType dtype, double value) {
  return Number(dtype, ApplyCast(DType::kF64, dtype, {.f = value}));
}

Value Builder::Integers(const Ints& values) {
  Tensor list = Check(Tensor::Allocate(DType::kI64, {std::ssize(values)}));
  std::ranges::copy(values, list.data_as<int64_t>());
  return Constant(list);
}

Value Builder::Floats(const std::vector<double>& values) {
  Tensor list = Check(Tensor::Allocate(DType::kF32, {std::ssize(values)}));
  for (int64_t i = 0; i < list.size(); ++i) list.Set(i, {.f = values[i]});
  return Constant(list);
}

Values Builder::Emit(const std::vector<DType>& results, std::string_view op,
                     const Values& inputs, NodeAttributes attributes,
                     std::string_view name) {
  GraphNode node = {
      std::string(op), {}, {}, std::move(attributes), std::string(name)};
  for (const Value& input : inputs) node.inputs.push_back(input.id);
  while (!node.inputs.empty() && node.inputs.back() == kNoValue)
    node.inputs.pop_back();
  // An Identity is there to make a value that is distinct.
  const std::optional<std::string> key =
      op == "Identity" ? std::nullopt : KeyOf(node);
  for (size_t i = 0; key && i < scopes_.size(); ++i) {
    const auto found = scopes_[i].computed.find(*key);
    if (found != scopes_[i].computed.end()) return found->second;
  }
  Values outputs;
  for (const DType dtype : results) {
    node.outputs.push_back(outputs.emplace_back(NewValue(dtype)).id);
    scopes_.back().producers[outputs.back().id] =
        scopes_.back().graph.nodes.size();
  }
  scopes_.back().graph.nodes.push_back(std::move(node));
  if (key) scopes_.back().computed[*key] = outputs;
  return outputs;
}

const GraphNode* Builder::ProducerOf(const Value& value) const {
  const Scope& scope = scopes_.back();
  const auto found = scope.producers.find(value.id);
  return found != scope.producers.end() ? &scope.graph.nodes[found->second]
                                        : nullptr;
}

void Builder::NeedOpset(int64_t opset) {
  model_.opset = std::max(model_.opset, opset);
}

Value Builder::ZeroOrFail(const Value& holds, std::string_view message) {
  const Value fails = Convert(onnx_export::Emit("Not", {holds}), DType::kI64);
  // A runtime's error names the node.
  return Emit({DType::kI64}, "Gather", {Integers({0}), fails}, {},
              absl::StrCat("check: ", message))[0];
}

void Builder::Require(const Value& holds, std::string_view message) {
  const Tensor known = holds.known();
  if (!known.defined() || known.Get(0).i == 0)
    AddCheck(ZeroOrFail(holds, message));
}

Value Builder::TakeChecks() {
  Values checks = std::exchange(scopes_.back().checks, {});
  std::ranges::sort(checks, {}, &Value::id);
  checks.erase(std::ranges::unique(checks, {}, &Value::id).begin(),
               checks.end());
  if (checks.empty()) return {};
  return checks.size() == 1 ? checks[0] : onnx_export::Emit("Max", checks);
}

Subgraph Builder::Nest(absl::FunctionRef<Values()> body) {
  if (scopes_.size() > kMaxNesting)
    CannotExport("branches and loops that nest over ", kMaxNesting, " deep");
  scopes_.emplace_back();
  for (const Value& result : body()) {
    const Value own = onnx_export::Emit("Identity", {result});
    scopes_.back().graph.outputs.push_back({own.id, ElementCode(own.dtype)});
  }
  WEFT_CHECK(scopes_.back().checks.empty());
  Subgraph graph = std::make_shared<Graph>(std::move(scopes_.back().graph));
  scopes_.pop_back();
  return graph;
}

Values Builder::Branch(const Value& condition,
                       absl::FunctionRef<Values()> if_true,
                       absl::FunctionRef<Values()> if_false) {
  bool has_checks = false;
  const auto arm = [&](absl::FunctionRef<Values()> body,
                       std::vector<DType>& dtypes) {
    return Nest([&] {
      Values results = body();
      const Value zero = TakeChecks();
      has_checks |= !!zero;
      results.push_back(zero ? zero : Integer(0));
      for (const Value& result : results) dtypes.push_back(result.dtype);
      return results;
    });
  };
  std::vector<DType> dtypes;
  std::vector<DType> others;
  const Subgraph first = arm(if_true, dtypes);
  const Subgraph second = arm(if_false, others);
  if (dtypes != others) CannotExport("branches that give different types");
  Values results = Emit(dtypes, "If", {condition},
                        {{"then_branch", first}, {"else_branch", second}});
  if (has_checks) AddCheck(results.back());
  results.pop_back();
  return results;
}

Model Builder::Finish(std::string name, std::vector<Port> outputs) {
  model_.name = std::move(name);
  model_.graph = std::move(scopes_.back().graph);
  model_.graph.outputs = std::move(outputs);
  return std::move(model_);
}

Value Emit(std::string_view op, const Values& inputs,
           NodeAttributes attributes) {
  return EmitAs(inputs[0].dtype, op, inputs, std::move(attributes));
}

Value EmitAs(DType dtype, std::string_view op, const Values& inputs,
             NodeAttributes attributes) {
  return inputs[0].builder->Emit({dtype}, op, inputs, std::move(attributes))[0];
}

Value Convert(const Value& x, DType dtype) {
  if (ElementCode(x.dtype) == ElementCode(dtype)) return x;
  return EmitAs(dtype, "Cast", {x}, {{"to", ElementCode(dtype)}});
}

Value Reshape(const Value& x, const Value& shape) {
  return Emit("Reshape", {x, shape}, {{"allowzero", 1}});
}

Value Flatten(const Value& x) {
  return Emit("Reshape", {x, x.builder->Integers({-1})});
}

Value Unsqueeze(const Value& x, const Ints& axes) {
  return axes.empty() ? x : Emit("Unsqueeze", {x, x.builder->Integers(axes)});
}

Value Gather(const Value& x, const Value& positions, int64_t axis) {
  return Emit("Gather", {x, positions}, {{"axis", axis}});
}

Value Slice(const Value& x, int64_t axis, const Value& begin,
            const Value& end) {
  Builder& builder = *x.builder;
  return Emit("Slice", {x, Stack(builder, {begin}), Stack(builder, {end}),
                        builder.Integers({axis})});
}

Value ShapeOf(const Value& x) { return EmitAs(DType::kI64, "Shape", {x}); }

Value Stack(Builder& builder, const Values& scalars) {
  Values parts;
  Ints numbers;
  for (const Value& scalar : scalars) {
    if (const Tensor known = scalar.known(); known.defined()) {
      numbers.push_back(known.Get(0).i);
      continue;
    }
    if (!numbers.empty())
      parts.push_back(builder.Integers(std::exchange(numbers, {})));
    parts.push_back(Unsqueeze(scalar, {0}));
  }
  if (!numbers.empty() || parts.empty())
    parts.push_back(builder.Integers(numbers));
  return parts.size() == 1 ? parts[0] : Emit("Concat", parts, {{"axis", 0}});
}

Value Iota(const Value& count) {
  return Emit("Range", {count.Like(0), count, count.Like(1)});
}

}  // namespace weft::onnx_export
